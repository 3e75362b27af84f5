/* Two threads, each with its own context, under MPI_THREAD_MULTIPLE. */
#include "support/traffic.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct worker {
    pthread_t thread;
    MPI_Comm comm;
    const char *name;
    char options[128];
    traffic_script script;
} worker;

static pthread_barrier_t both;

static void *work(void *argument)
{
    const worker *self = argument;
    pexch_context *context;
    ASSERT_OK(pexch_context_create(self->comm, self->options, &context));
    pexch_channel *channel = traffic_channel(context, self->name);
    for (int i = 0; i < 5 * self->script.n_rounds; i++)
        traffic_run(channel, &self->script.rounds[i % self->script.n_rounds],
                    (traffic_form)(i % TRAFFIC_N_FORMS));

    /* Both fail before either reads its sentence. */
    const pexch_status status = pexch_exchange(channel, NULL, 0, 0, NULL);
    pthread_barrier_wait(&both);
    ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, self->name);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    return NULL;
}

START_TEST(threads_have_their_own_contexts)
{
    worker workers[] = {{.name = "first thread"}, {.name = "second thread"}};
    pthread_barrier_init(&both, NULL, 2);
    for (int k = 0; k < 2; k++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[k].comm);
        workers[k].script = traffic_script_create(k, test_scaled(40), 50000, NULL);
        (void)snprintf(workers[k].options, sizeof workers[k].options, "timeout=60,%s,algorithm=%s",
                       test_links[_i % 2], traffic_algorithms[_i < 2 ? 0 : 1 + k]);
    }
    for (int k = 0; k < 2; k++)
        ck_assert_int_eq(pthread_create(&workers[k].thread, NULL, work, &workers[k]), 0);
    for (int k = 0; k < 2; k++) {
        pthread_join(workers[k].thread, NULL);
        traffic_script_free(&workers[k].script);
        MPI_Comm_free(&workers[k].comm);
    }
    pthread_barrier_destroy(&both);
    ck_assert_str_eq(pexch_last_error(), "");
}
END_TEST

int main(int argc, char **argv)
{
    test_use_threads();
    test_add_loop(threads_have_their_own_contexts, 4);
    return test_main(argc, argv, "2");
}
