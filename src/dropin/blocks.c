#include "dropin/blocks.h"

#include <limits.h>

/* 0 for a type that was made with large counts. */
static int combiner_of(MPI_Datatype type)
{
    int combiner = 0;
#if MPI_VERSION >= 4
    MPI_Count n_integers, n_addresses, n_large_counts, n_types;
    PMPI_Type_get_envelope_c(type, &n_integers, &n_addresses, &n_large_counts, &n_types, &combiner);
    return n_large_counts > 0 ? 0 : combiner;
#else
    int n_integers, n_addresses, n_types;
    PMPI_Type_get_envelope(type, &n_integers, &n_addresses, &n_types, &combiner);
    return combiner;
#endif
}

/* A type without gaps may still hold its values in another order, unless it was built like this. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
static bool is_repetition(MPI_Datatype type, int combiner)
{
    if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP)
        return combiner == MPI_COMBINER_NAMED;
    int count;
    MPI_Aint unused;
    MPI_Datatype inner;
    PMPI_Type_get_contents(type, combiner == MPI_COMBINER_CONTIGUOUS, 0, 1, &count, &unused,
                           &inner);
    const int inner_combiner = combiner_of(inner);
    const bool repeats = is_repetition(inner, inner_combiner);
    if (inner_combiner != MPI_COMBINER_NAMED && inner_combiner != MPI_COMBINER_F90_REAL &&
        inner_combiner != MPI_COMBINER_F90_COMPLEX && inner_combiner != MPI_COMBINER_F90_INTEGER)
        PMPI_Type_free(&inner);
    return repeats;
}

px_type_shape px_shape_of(MPI_Datatype type)
{
    /* Only a predefined type keeps its handle for good. */
    static PX_THREAD_LOCAL MPI_Datatype latest;
    static PX_THREAD_LOCAL px_type_shape latest_shape;
    if (type == latest && latest_shape.size > 0)
        return latest_shape;
    px_type_shape shape = {0};
    MPI_Count lower_bound;
    if (PMPI_Type_size_x(type, &shape.size) != MPI_SUCCESS)
        return shape;
    PMPI_Type_get_extent_x(type, &lower_bound, &shape.extent);
    const int combiner = combiner_of(type);
    shape.is_dense = shape.size == shape.extent && is_repetition(type, combiner);
    if (combiner == MPI_COMBINER_NAMED) {
        latest = type;
        latest_shape = shape;
    }
    return shape;
}

/* MPI_Pack and MPI_Unpack count bytes in an int. */
int px_convert(char *data, MPI_Count count, MPI_Datatype type, px_type_shape shape, char *packed,
               MPI_Comm comm, bool packs)
{
    if (shape.size > INT_MAX) {
        PMPI_Comm_call_errhandler(comm, MPI_ERR_TYPE);
        return MPI_ERR_TYPE;
    }
    /* MPICH's refuse MPI_BOTTOM, so they get another origin, and a type that leads back. */
    MPI_Datatype shifted = MPI_DATATYPE_NULL;
    if (!data) {
        const MPI_Aint back = -(MPI_Aint)packed;
        PMPI_Type_create_hindexed_block(1, 1, &back, type, &shifted);
        PMPI_Type_commit(&shifted);
        data = packed;
        type = shifted;
    }
    int result = MPI_SUCCESS;
    while (count > 0 && shape.size > 0 && result == MPI_SUCCESS) {
        const int part = (int)(count < INT_MAX / shape.size ? count : INT_MAX / shape.size);
        const int bytes = part * (int)shape.size;
        int position = 0;
        result = packs ? PMPI_Pack(data, part, type, packed, bytes, &position, comm)
                       : PMPI_Unpack(packed, bytes, &position, data, part, type, comm);
        data += part * shape.extent;
        packed += bytes;
        count -= part;
    }
    if (shifted != MPI_DATATYPE_NULL)
        PMPI_Type_free(&shifted);
    return result;
}
