/* Libraries that are built on pexch clean up in callbacks on MPI_COMM_SELF. */
#include "support/traffic.h"

typedef struct library {
    pexch_context *context;
    pexch_status last_barrier;
    int n_callbacks;
} library;

static int clean_up(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm;
    (void)key;
    (void)extra;
    library *self = value;
    self->n_callbacks++;
    if (self->context)
        self->last_barrier = pexch_barrier(self->context, NULL);
    pexch_context_destroy(self->context);
    return MPI_SUCCESS;
}

static void await_finalize(library *self)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, self);
    MPI_Comm_free_keyval(&key);
}

/* MPI runs the callbacks in the reverse of this order. */
START_TEST(a_callback_may_destroy_its_context)
{
    library bystander = {0}, early = {0}, late = {0}, later = {0};
    await_finalize(&bystander);
    await_finalize(&early);
    early.context = test_context("%s", "");
    late.context = test_context("shm=off");
    await_finalize(&late);
    await_finalize(&later);
    later.context = test_context("%s", "");
    ck_assert_int_eq(MPI_Finalize(), MPI_SUCCESS);

    ck_assert(bystander.n_callbacks == 1 && early.n_callbacks == 1);
    ck_assert(late.n_callbacks == 1 && later.n_callbacks == 1);
    ck_assert_int_eq(early.last_barrier, PEXCH_ERR_STATE);
    ck_assert(late.last_barrier == PEXCH_OK && later.last_barrier == PEXCH_OK);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(a_callback_may_destroy_its_context);
    return test_main(argc, argv, "1 2");
}
