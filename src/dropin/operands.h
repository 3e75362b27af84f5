/* The type and operation of an MPI reduction, in pexch's terms. */
#ifndef PX_DROPIN_OPERANDS_H
#define PX_DROPIN_OPERANDS_H

#include "dropin/calls.h"
#include "dropin/verdict.h"

/* The values for which only MPI knows its result. */
typedef enum px_doubt {
    PX_DOUBTS_NOTHING,
    PX_DOUBTS_NAN,          /* in a real sum or product of one value: which NaN is kept */
    PX_DOUBTS_NAN_AND_ZERO, /* in a real minimum or maximum: NaNs, -0 and subnormals */
    PX_DOUBTS_TOP_BIT,      /* in an unsigned one: some MPIs take it for a sign */
    PX_DOUBTS_OF_OTHERS     /* in a signed one: another rank may call the type unsigned */
} px_doubt;

typedef struct px_operands {
    MPI_Datatype mpi_type;
    MPI_Op mpi_op;
    pexch_type type;
    pexch_op op;
    px_doubt doubt;
    size_t n_values, bytes; /* of one element of the MPI type */
} px_operands;

/* Writes operands only if pexch can run the reduction. MPI lets ranks give one type different
 * names, so all names for integers of one width get the same verdict, type and operation. */
px_verdict px_translate(MPI_Datatype type, MPI_Op op, px_operands *operands);

#endif
