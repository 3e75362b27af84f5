/* What the library prints, whom it lets run, and who may read its memory. */
#include "context/context.h"
#include "files.h"
#include "traffic.h"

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
#ifdef CPU_SET
    test_add(ranks_on_one_core_yield_to_each_other);
#endif
    return test_main(argc, argv, "2");
}
