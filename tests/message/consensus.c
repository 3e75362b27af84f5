/* A sum among 16 nodes, as MPI sees it. */
#include "support/spy.h"

START_TEST(a_sum_takes_6_short_messages_a_rank)
{
    /* Without shared memory MPI sees every message. The last node has a single rank. */
    pexch_context *context = test_context("shm=off,ranks_per_node=3");
    const int n_nodes = (test_size + 2) / 3;
    ck_assert_int_eq(n_nodes, 16);
    double sum = test_rank;
    test_barrier();
    spy_reset();
    ASSERT_OK(pexch_allreduce(context, &sum, &sum, 1, PEXCH_DOUBLE, PEXCH_SUM, NULL));
    ASSERT(2 * sum == test_size * (test_size - 1), "the sum is %g", sum);
    ck_assert_uint_le(spy.sends.count, 6);
    ck_assert_uint_le(spy.sends.largest, 16 + sizeof sum);
    /* Four steps among the leaders, and one message each way for every other rank. */
    ck_assert_int_eq(test_sum((int64_t)spy.sends.count), 4 * n_nodes + 2 * (test_size - n_nodes));
    for (size_t i = 0; i < spy.receives.count; i++)
        ck_assert_int_ne(spy.receives.first[i].rank, MPI_ANY_SOURCE);
    ck_assert_int_eq(spy.alltoalls + spy.barriers + spy.other_collectives, 0);

    const pexch_op op = test_rank == 20 ? PEXCH_MAX : PEXCH_SUM;
    double untouched = -1;
    ASSERT_ERROR(pexch_allreduce(context, &sum, &untouched, 1, PEXCH_DOUBLE, op, NULL),
                 PEXCH_ERR_MISMATCH, "rank 0", "rank 20");
    ASSERT(untouched == -1, "a failed sum was written");
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(a_sum_takes_6_short_messages_a_rank);
    return test_main(argc, argv, "46");
}
