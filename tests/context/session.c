/* A solver that starts MPI by a session, and never calls MPI_Init. Prints each rank's sum. */
#include <pexch.h>
#include <stdio.h>

#if MPI_VERSION >= 4
int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int rank;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "pexch.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);

    pexch_context *context;
    int32_t sum = 10 + rank;
    if (pexch_context_create(comm, "timeout=60", &context) == PEXCH_OK &&
        pexch_allreduce(context, &sum, &sum, 1, PEXCH_INT32, PEXCH_SUM, NULL) == PEXCH_OK)
        printf("sum %d\n", (int)sum);
    else
        printf("%s\n", pexch_last_error());
    pexch_context_destroy(context);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
#else
int main(void)
{
    puts("no sessions");
    return 0;
}
#endif
