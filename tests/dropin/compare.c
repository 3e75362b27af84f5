#include "solver.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum storage { BOOL, INT16, INT32, INT64, FLOAT, DOUBLE } storage;

typedef struct number {
    MPI_Datatype type;
    storage storage;
    int parts, first_op, end_op;
} number;

/* Small whole numbers, so that the order of a sum does not matter. */
static void store(void *array, int i, storage kind, int value)
{
    if (kind == BOOL)
        ((bool *)array)[i] = value;
    else if (kind == INT16)
        ((int16_t *)array)[i] = (int16_t)value;
    else if (kind == INT32)
        ((int32_t *)array)[i] = value;
    else if (kind == INT64)
        ((int64_t *)array)[i] = value;
    else if (kind == FLOAT)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

static void compare_reduction(MPI_Comm comm, const number *kind, MPI_Op op, int count)
{
    const size_t bytes = (size_t)count * 16 + 1;
    char *in = calloc(1, bytes), *out = calloc(1, bytes), *expected = calloc(1, bytes);
    REQUIRE(in && out && expected);
    /* Unsigned values stay small, so that their products do too. */
    const int lowest = kind->type == MPI_UINT64_T ? 0 : -2;
    for (int i = 0; i < count * kind->parts; i++)
        store(in, i, kind->storage, (i * (rank + 2) + rank) % 5 + lowest);
    MPI_Request request;
    PMPI_Iallreduce(in, expected, count, kind->type, op, comm, &request);
    await(&request);
    REQUIRE(MPI_Allreduce(in, out, count, kind->type, op, comm) == MPI_SUCCESS);
    REQUIRE(memcmp(out, expected, bytes) == 0);
    REQUIRE(MPI_Allreduce(MPI_IN_PLACE, in, count, kind->type, op, comm) == MPI_SUCCESS);
    REQUIRE(memcmp(in, expected, bytes) == 0);
    free(in);
    free(out);
    free(expected);
}

void compare_reductions(MPI_Comm comm)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_PROD, MPI_LAND, MPI_LOR};
    const number kinds[] = {{MPI_DOUBLE, DOUBLE, 1, 0, 4},
                            {MPI_FLOAT, FLOAT, 1, 0, 4},
                            {MPI_INT, INT32, 1, 0, 6},
                            {MPI_INT64_T, INT64, 1, 0, 6},
                            {MPI_UINT64_T, INT64, 1, 0, 6},
                            {MPI_C_BOOL, BOOL, 1, 4, 6},
                            {MPI_C_DOUBLE_COMPLEX, DOUBLE, 2, 0, 1}};
    const int counts[] = {1, 7, 100, 20000};
    for (const number *kind = kinds; kind < kinds + COUNT(kinds); kind++)
        for (int op = kind->first_op; op < kind->end_op; op++)
            for (int i = 0; i < COUNT(counts); i++)
                compare_reduction(comm, kind, ops[op], counts[i]);
    compare_reduction(comm, &(number){MPI_SHORT, INT16, 1, 0, 0}, MPI_SUM, 3);
    compare_reduction(comm, &(number){MPI_INT, INT32, 1, 0, 0}, MPI_BOR, 3);
    compare_reduction(comm, kinds, MPI_SUM, 0);
}

enum { N_SHAPES = 5, MOST_EXTENT = 3, MOST_RANKS = 8 };

/* Ways to hold two ints: side by side, with a gap, swapped, and so on. */
static MPI_Datatype pair_type(int shape)
{
    MPI_Datatype type, inner;
    if (shape == 0) {
        MPI_Type_contiguous(2, MPI_INT, &type);
    } else if (shape == 1) {
        MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    } else if (shape == 2) {
        MPI_Type_create_indexed_block(2, 1, (int[]){1, 0}, MPI_INT, &type);
    } else if (shape == 3) {
        MPI_Type_create_resized(MPI_2INT, 0, MOST_EXTENT * sizeof(int), &type);
    } else {
        MPI_Type_create_indexed_block(2, 1, (int[]){1, 0}, MPI_INT, &inner);
        MPI_Type_contiguous(1, inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

typedef struct exchange {
    MPI_Comm comm;
    int *out, count;
    MPI_Datatype out_type, in_type;
    int out_counts[MOST_RANKS], in_counts[MOST_RANKS], starts[MOST_RANKS];
} exchange;

enum { ALLTOALL, ALLGATHER, ALLTOALLV, N_CALLS };

static void call_both(const exchange *x, int call, const void *out, int *in, int *expected)
{
    MPI_Request request;
    int result;
    if (call == ALLTOALL)
        PMPI_Ialltoall(x->out, x->count, x->out_type, expected, x->count, x->in_type, x->comm,
                       &request);
    else if (call == ALLGATHER)
        PMPI_Iallgather(x->out, x->count, x->out_type, expected, x->count, x->in_type, x->comm,
                        &request);
    else
        PMPI_Ialltoallv(x->out, x->out_counts, x->starts, x->out_type, expected, x->in_counts,
                        x->starts, x->in_type, x->comm, &request);
    await(&request);
    if (call == ALLTOALL)
        result = MPI_Alltoall(out, x->count, x->out_type, in, x->count, x->in_type, x->comm);
    else if (call == ALLGATHER)
        result = MPI_Allgather(out, x->count, x->out_type, in, x->count, x->in_type, x->comm);
    else
        result = MPI_Alltoallv(out, x->out_counts, x->starts, x->out_type, in, x->in_counts,
                               x->starts, x->in_type, x->comm);
    REQUIRE(result == MPI_SUCCESS);
}

/* In place, the reference sends from a copy of the array. */
static void compare_alltoall(MPI_Comm comm, int call, int count, int shape, bool in_place)
{
    int me, n_ranks;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &n_ranks);
    REQUIRE(n_ranks <= MOST_RANKS);
    const size_t length = (size_t)count * (size_t)n_ranks * MOST_EXTENT + 1;
    int *memory = calloc(3 * length, sizeof(int));
    REQUIRE(memory);
    int *in = memory + length, *expected = in + length;
    for (size_t i = 0; i < length; i++) {
        memory[i] = (int)i * 10 + me;
        in[i] = expected[i] = in_place ? memory[i] : -1;
    }
    exchange x = {comm,
                  memory,
                  count,
                  pair_type((shape + me) % N_SHAPES),
                  pair_type((shape + (in_place ? me : 2 * me + 1)) % N_SHAPES),
                  {0},
                  {0},
                  {0}};
    for (int peer = 0; peer < n_ranks; peer++) {
        x.out_counts[peer] = count * ((me * (in_place ? 1 : 2) + peer) % 3) / 2;
        x.in_counts[peer] = count * ((peer * (in_place ? 1 : 2) + me) % 3) / 2;
        x.starts[peer] = count * (n_ranks - 1 - peer);
    }
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(x.in_type, &lower_bound, &extent);
    if (in_place && call == ALLGATHER)
        x.out += extent / (MPI_Aint)sizeof(int) * count * me;
    call_both(&x, call, in_place ? MPI_IN_PLACE : x.out, in, expected);
    REQUIRE(memcmp(in, expected, length * sizeof(int)) == 0);
    MPI_Type_free(&x.out_type);
    MPI_Type_free(&x.in_type);
    free(memory);
}

static MPI_Datatype type_at(const int *value)
{
    MPI_Aint address;
    MPI_Datatype type;
    MPI_Get_address(value, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Only rank 0 gives addresses, and large counts if MPI has them. */
static void gather_in_other_ways(MPI_Comm comm)
{
    int me, n_ranks, all[2][MOST_RANKS] = {{0}}, own;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &n_ranks);
    own = 7 + me;
    MPI_Datatype out = type_at(&own), in = type_at(all[0]);
    if (me == 0)
        MPI_Allgather(MPI_BOTTOM, 1, out, MPI_BOTTOM, 1, in, comm);
    else
        MPI_Allgather(&own, 1, MPI_INT, all[0], 1, MPI_INT, comm);
#if MPI_VERSION >= 4
    if (me == 0)
        MPI_Allgather_c(&own, 1, MPI_INT, all[1], 1, MPI_INT, comm);
    else
#endif
        MPI_Allgather(&own, 1, MPI_INT, all[1], 1, MPI_INT, comm);
    for (int i = 0; i < n_ranks; i++)
        REQUIRE(all[0][i] == 7 + i && all[1][i] == 7 + i);
    MPI_Type_free(&out);
    MPI_Type_free(&in);
}

void compare_alltoalls(MPI_Comm comm)
{
    const int counts[] = {1, 50, 12000};
    for (int call = 0; call < N_CALLS; call++)
        for (int i = 0; i < COUNT(counts); i++)
            for (int shape = 0; shape < 2 * N_SHAPES; shape++)
                compare_alltoall(comm, call, counts[i], shape / 2, shape % 2);
    gather_in_other_ways(comm);
}
