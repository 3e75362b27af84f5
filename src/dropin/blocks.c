#include "dropin/blocks.h"

#include <limits.h>

int px_combiner_of(MPI_Datatype type)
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
    const int inner_combiner = px_combiner_of(inner);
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
    const int combiner = px_combiner_of(type);
    shape.is_dense = shape.size == shape.extent && is_repetition(type, combiner);
    if (combiner == MPI_COMBINER_NAMED) {
        latest = type;
        latest_shape = shape;
    }
    return shape;
}

/* A gather on one rank converts too. It is slower than MPI_Pack and MPI_Unpack, but they count
 * bytes in an int, and MPICH's refuse MPI_BOTTOM. */
static int gather(char *data, int count, MPI_Datatype type, char *packed, MPI_Count bytes,
                  bool packs)
{
    enum { PAGE = 4096 };
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, all;
    const int lengths[2] = {(int)(bytes / PAGE), (int)(bytes % PAGE)};
    PMPI_Type_contiguous(PAGE, MPI_BYTE, &parts[0]);
    PMPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, (MPI_Aint)bytes - lengths[1]}, parts, &all);
    PMPI_Type_commit(&all);
    const int result = packs ? PMPI_Gather(data, count, type, packed, 1, all, 0, MPI_COMM_SELF)
                             : PMPI_Gather(packed, 1, all, data, count, type, 0, MPI_COMM_SELF);
    PMPI_Type_free(&all);
    PMPI_Type_free(&parts[0]);
    return result;
}

int px_convert(char *data, MPI_Count count, MPI_Datatype type, px_type_shape shape, char *packed,
               MPI_Comm comm, bool packs)
{
    int result = MPI_SUCCESS;
    while (count > 0 && shape.size > 0 && result == MPI_SUCCESS) {
        const MPI_Count most = shape.size > INT_MAX ? 1 : INT_MAX / shape.size;
        const int part = (int)(count < most ? count : most);
        const MPI_Count bytes = part * shape.size;
        int position = 0;
        if (!data || bytes > INT_MAX)
            result = gather(data, part, type, packed, bytes, packs);
        else
            result = packs ? PMPI_Pack(data, part, type, packed, (int)bytes, &position, comm)
                           : PMPI_Unpack(packed, (int)bytes, &position, data, part, type, comm);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): data may be MPI_BOTTOM, which is NULL */
        data = (char *)((uintptr_t)data + (uintptr_t)(part * shape.extent));
        packed += bytes;
        count -= part;
    }
    return result;
}
