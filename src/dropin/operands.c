#include "dropin/operands.h"

#include "dropin/blocks.h"

/* UNSIGNED also holds the types for which MPIs disagree on the sign. */
typedef enum family { SIGNED, UNSIGNED, FORTRAN_INTEGER, LOGICAL, BOOLEAN, REAL, COMPLEX } family;

static bool find_op(MPI_Op mpi_op, pexch_op *op)
{
    const MPI_Op ops[] = {[PEXCH_SUM] = MPI_SUM,   [PEXCH_MIN] = MPI_MIN,   [PEXCH_MAX] = MPI_MAX,
                          [PEXCH_PROD] = MPI_PROD, [PEXCH_LAND] = MPI_LAND, [PEXCH_LOR] = MPI_LOR};
    for (*op = PEXCH_SUM; *op <= PEXCH_LOR; ++*op)
        if (ops[*op] == mpi_op)
            return true;
    return false;
}

static bool find_family(MPI_Datatype type, family *found)
{
    const struct {
        MPI_Datatype type;
        family family;
    } rows[] = {{MPI_DOUBLE, REAL},
                {MPI_FLOAT, REAL},
                {MPI_INT, SIGNED},
                {MPI_LONG, SIGNED},
                {MPI_LONG_LONG, SIGNED},
                {MPI_INT32_T, SIGNED},
                {MPI_INT64_T, SIGNED},
                {MPI_UNSIGNED, UNSIGNED},
                {MPI_UNSIGNED_LONG, UNSIGNED},
                {MPI_UNSIGNED_LONG_LONG, UNSIGNED},
                {MPI_UINT32_T, UNSIGNED},
                {MPI_UINT64_T, UNSIGNED},
                {MPI_AINT, UNSIGNED},
                {MPI_OFFSET, UNSIGNED},
                {MPI_COUNT, UNSIGNED},
                {MPI_C_BOOL, BOOLEAN},
                {MPI_CXX_BOOL, BOOLEAN},
                {MPI_CHAR, SIGNED},
                {MPI_SIGNED_CHAR, SIGNED},
                {MPI_INT8_T, SIGNED},
                {MPI_UNSIGNED_CHAR, UNSIGNED},
                {MPI_UINT8_T, UNSIGNED},
                {MPI_C_FLOAT_COMPLEX, COMPLEX},
                {MPI_C_DOUBLE_COMPLEX, COMPLEX},
                {MPI_CXX_FLOAT_COMPLEX, COMPLEX},
                {MPI_CXX_DOUBLE_COMPLEX, COMPLEX},
                {MPI_INTEGER, FORTRAN_INTEGER},
                {MPI_LOGICAL, LOGICAL},
                {MPI_REAL, REAL},
                {MPI_DOUBLE_PRECISION, REAL},
                {MPI_COMPLEX, COMPLEX},
                {MPI_DOUBLE_COMPLEX, COMPLEX},
#ifdef MPI_REAL8 /* Open MPI has these only if it was built with Fortran. */
                {MPI_INTEGER4, FORTRAN_INTEGER},
                {MPI_INTEGER8, FORTRAN_INTEGER},
                {MPI_REAL4, REAL},
                {MPI_REAL8, REAL},
                {MPI_COMPLEX8, COMPLEX},
                {MPI_COMPLEX16, COMPLEX}
#endif
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *found = rows[i].family;
        if (rows[i].type == type)
            return true;
    }
    const int combiner = px_combiner_of(type);
    *found = combiner == MPI_COMBINER_F90_INTEGER ? FORTRAN_INTEGER
             : combiner == MPI_COMBINER_F90_REAL  ? REAL
                                                  : COMPLEX;
    return *found != COMPLEX || combiner == MPI_COMBINER_F90_COMPLEX;
}

/* Whether MPI's Fortran compiler has C's idea of truth. */
static bool logicals_are_like_c(void)
{
    const int32_t two = 2;
    int32_t result = two;
    PMPI_Reduce_local(&two, &result, 1, MPI_LOGICAL, MPI_LAND);
    return result == 1;
}

static bool allows(family kind, pexch_op op, size_t bytes)
{
    if (op == PEXCH_LAND || op == PEXCH_LOR)
        return kind == SIGNED || kind == UNSIGNED || kind == BOOLEAN ||
               (kind == LOGICAL && bytes == sizeof(int32_t) && logicals_are_like_c());
    return bytes > 1 && kind != BOOLEAN && kind != LOGICAL && (kind != COMPLEX || op == PEXCH_SUM);
}

/* PEXCH_BYTE if pexch has none. Only a minimum or maximum depends on an integer's sign. */
static pexch_type type_of(family kind, size_t bytes)
{
    if (kind == REAL || kind == COMPLEX)
        return bytes == sizeof(float)    ? PEXCH_FLOAT
               : bytes == sizeof(double) ? PEXCH_DOUBLE
                                         : PEXCH_BYTE;
    return bytes == 1   ? PEXCH_BOOL
           : bytes == 4 ? PEXCH_INT32
           : bytes == 8 ? PEXCH_INT64
                        : PEXCH_BYTE;
}

static px_doubt doubt_of(family kind, pexch_op op)
{
    const bool is_extreme = op == PEXCH_MIN || op == PEXCH_MAX;
    if (kind == REAL || kind == COMPLEX)
        return is_extreme ? PX_DOUBTS_NAN_AND_ZERO : PX_DOUBTS_NAN;
    return !is_extreme        ? PX_DOUBTS_NOTHING
           : kind == UNSIGNED ? PX_DOUBTS_TOP_BIT
                              : PX_DOUBTS_OF_OTHERS;
}

px_verdict px_translate(MPI_Datatype type, MPI_Op op, px_operands *operands)
{
    px_operands found = {.mpi_type = type, .mpi_op = op};
    family kind;
    int bytes = 0;
    if (!find_op(op, &found.op))
        return PX_OTHER_OPERATION;
    if (type == MPI_DATATYPE_NULL)
        return PX_BAD_ARGUMENT;
    if (!find_family(type, &kind))
        return PX_OTHER_TYPE;
    PMPI_Type_size(type, &bytes);
    found.bytes = (size_t)bytes;
    found.n_values = kind == COMPLEX ? 2 : 1;
    found.type = type_of(kind, found.bytes / found.n_values);
    if (found.type == PEXCH_BYTE || !allows(kind, found.op, found.bytes))
        return PX_OTHER_TYPE;
    found.doubt = doubt_of(kind, found.op);
    *operands = found;
    return PX_TAKEN_OVER;
}
