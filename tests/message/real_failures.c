/* Requests that fail inside MPI itself: a receive of the library's is cut short on its way there.
 */
#include "support/traffic.h"

#include <stdlib.h>

/* The next receive of at least this many bytes is cut to 8. 0 cuts none. */
static int cut_from;

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (cut_from > 0 && count >= cut_from) {
        cut_from = 0;
        count = 8;
    }
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

START_TEST(a_failed_request_gives_the_reason_of_mpi)
{
    static const int sizes[] = {1000, 1 << 20};
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(MPI_ERR_TRUNCATE, reason, &length);
#ifdef MPICH_VERSION
    /* The limit that doc/guarantees.md states. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
#endif
    const size_t bytes = (size_t)sizes[_i];
    char *data = test_alloc(bytes, 1);
    cut_from = test_rank == 1 ? sizes[_i] : 0;
    pexch_context *context = test_context("shm=off");
    pexch_status status =
        pexch_exchange_buf(context, &(pexch_message){1, data, bytes}, test_rank == 0,
                           &(pexch_slot){0, data, bytes}, test_rank == 1, 1, 0, NULL);
    /* The sender learns of it in this call or in its next. */
    if (test_rank == 0 && status == PEXCH_OK)
        status = pexch_barrier(context, NULL);
    ASSERT_ERROR(status, PEXCH_ERR_MPI, "on rank 1", reason);
    ASSERT_ERROR(pexch_barrier(context, NULL), PEXCH_ERR_STATE, reason);
    test_barrier();
    test_destroy_broken(context);
    free(data);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_failed_request_gives_the_reason_of_mpi, 2);
    return test_main(argc, argv, "2");
}
