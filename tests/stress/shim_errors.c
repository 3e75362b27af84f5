/* The MPI functions that the shim can fail but does not disturb. */
#include "shim.h"

/* Each MPI has its own names for the parameters. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define FAILING(name, parameters, arguments)                                                       \
    int name parameters                                                                            \
    {                                                                                              \
        return shim_fails(#name) ? MPI_ERR_OTHER : P##name arguments;                              \
    }

/* clang-format off */
#define BOTH_BUFFERS const void *in, int n_in, MPI_Datatype in_type, \
                     void *out, int n_out, MPI_Datatype out_type
#define BOTH_BUFFERS_PASSED in, n_in, in_type, out, n_out, out_type
#define POSTED MPI_Comm comm, MPI_Request *request

FAILING(MPI_Issend, (const void *data, int count, MPI_Datatype type, int rank, int tag, POSTED),
        (data, count, type, rank, tag, comm, request))
FAILING(MPI_Irecv, (void *data, int count, MPI_Datatype type, int rank, int tag, POSTED),
        (data, count, type, rank, tag, comm, request))

FAILING(MPI_Ibarrier, (POSTED), (comm, request))
FAILING(MPI_Ialltoall, (BOTH_BUFFERS, POSTED), (BOTH_BUFFERS_PASSED, comm, request))
FAILING(MPI_Iallgather, (BOTH_BUFFERS, POSTED), (BOTH_BUFFERS_PASSED, comm, request))
FAILING(MPI_Igather, (BOTH_BUFFERS, int root, POSTED), (BOTH_BUFFERS_PASSED, root, comm, request))
FAILING(MPI_Ibcast, (void *data, int count, MPI_Datatype type, int root, POSTED),
        (data, count, type, root, comm, request))
FAILING(MPI_Ireduce,
        (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, POSTED),
        (in, out, count, type, op, root, comm, request))
FAILING(MPI_Allreduce,
        (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
        (in, out, count, type, op, comm))

FAILING(MPI_Comm_test_inter, (MPI_Comm comm, int *flag), (comm, flag))
FAILING(MPI_Comm_rank, (MPI_Comm comm, int *rank), (comm, rank))
FAILING(MPI_Comm_size, (MPI_Comm comm, int *size), (comm, size))
FAILING(MPI_Comm_group, (MPI_Comm comm, MPI_Group *group), (comm, group))
FAILING(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made))
FAILING(MPI_Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part),
        (comm, type, key, info, part))
FAILING(MPI_Comm_free, (MPI_Comm *comm), (comm))
FAILING(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler), (comm, handler))
FAILING(MPI_Comm_create_keyval,
        (MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *end, int *key, void *user),
        (copy, end, key, user))
FAILING(MPI_Comm_free_keyval, (int *key), (key))
FAILING(MPI_Comm_set_attr, (MPI_Comm comm, int key, void *value), (comm, key, value))
/* clang-format on */

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
