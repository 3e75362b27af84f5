/* What the library prints, whom it lets run, and who may read its memory. */
#include "context/context.h"
#include "support/files.h"
#include "support/traffic.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

static int n_yields;

int sched_yield(void)
{
    int (*yield)(void);
    *(void **)&yield = dlsym(RTLD_NEXT, __func__);
    n_yields++;
    return yield();
}

START_TEST(neither_work_nor_a_refusal_prints_anything)
{
    files_capture_begin();
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, "quiet");
    traffic_ring(channel, 100000, 1);
    ASSERT_ERROR(pexch_exchange(channel, NULL, 1, 1, NULL), PEXCH_ERR_ARGUMENT, "NULL");
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    char *text = files_capture_end();
    ck_assert_str_eq(text, "");
    free(text);
}
END_TEST

START_TEST(shared_memory_is_private_to_the_user)
{
    pexch_context *context = test_context("%s", "");
    struct stat status;
    if (context->peers.links.segment.mapping) {
        ck_assert_int_eq(fstat(context->peers.links.segment.file, &status), 0);
        ck_assert(status.st_nlink == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0);
    }
    pexch_context_destroy(context);
}
END_TEST

/* Rank 0 tests a barrier that cannot complete. */
START_TEST(the_setting_decides_whether_an_idle_poll_yields)
{
    enum { N_POLLS = 20000 };
    pexch_context *context = test_context("yield=%s", _i ? "on" : "off");
    pexch_request *request = NULL;
    if (test_rank == 0) {
        ASSERT_OK(pexch_barrier(context, &request));
        n_yields = 0;
        bool done;
        for (int poll = 0; poll < (_i ? 100 : N_POLLS); poll++)
            ASSERT_OK(pexch_test(&request, &done));
        /* MPI may yield too, but then it does so when it is asked directly. */
        const int in_pexch = n_yields;
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
        if (_i)
            ck_assert_int_ge(in_pexch, 99);
        else if (n_yields == in_pexch)
            ck_assert_int_eq(in_pexch, 0);
    }
    test_barrier();
    ASSERT_OK(test_rank == 0 ? pexch_wait(&request) : pexch_barrier(context, NULL));
    pexch_context_destroy(context);
}
END_TEST

#ifdef CPU_SET
START_TEST(ranks_on_one_core_yield_to_each_other)
{
    cpu_set_t allowed, one;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&one);
    CPU_SET((int)test_max(sched_getcpu()), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    pexch_context *context = test_context("%s", "");
    n_yields = 0;
    for (int round = 0; round < 20; round++)
        ASSERT_OK(pexch_barrier(context, NULL));
    const int own = n_yields;
    ck_assert_int_ge(test_sum(own), 10);
    pexch_context_destroy(context);
    ck_assert_int_eq(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}
END_TEST
#endif

int main(int argc, char **argv)
{
    test_add_loop(neither_work_nor_a_refusal_prints_anything, 2);
    test_add(shared_memory_is_private_to_the_user);
    test_add_loop(the_setting_decides_whether_an_idle_poll_yields, 2);
#ifdef CPU_SET
    test_add(ranks_on_one_core_yield_to_each_other);
#endif
    return test_main(argc, argv, "2");
}
