/* One side of an all-to-all: a block of some MPI type for each rank. */
#ifndef PX_DROPIN_BLOCKS_H
#define PX_DROPIN_BLOCKS_H

#include "dropin/calls.h"

/* The most elements that MPI lets one buffer be both sent from and received into. */
#ifdef OPEN_MPI
enum { PX_MOST_ALIASED = 1 };
#else
enum { PX_MOST_ALIASED = 0 };
#endif

/* Counts and displacements are in elements, and come from one of three pairs of members. */
typedef struct px_blocks {
    const void *buffer;
    MPI_Datatype type;
    MPI_Count count, step; /* a step of 0 gives all ranks the same block */
    const int *counts, *displacements;
    const MPI_Count *large_counts;
    const MPI_Aint *large_displacements;
} px_blocks;

static inline px_blocks px_regular_blocks(const void *buffer, MPI_Datatype type, MPI_Count count,
                                          MPI_Count step)
{
    return (px_blocks){.buffer = buffer, .type = type, .count = count, .step = step};
}

/* In these two a missing list leaves a count of -1, which goes to MPI to be refused. */
static inline px_blocks px_listed_blocks(const void *buffer, MPI_Datatype type, const int *counts,
                                         const int *displacements)
{
    return (px_blocks){buffer, type, -1, .counts = displacements ? counts : NULL,
                       .displacements = displacements};
}

static inline px_blocks px_large_blocks(const void *buffer, MPI_Datatype type,
                                        const MPI_Count *counts, const MPI_Aint *displacements)
{
    return (px_blocks){buffer, type, -1, .large_counts = displacements ? counts : NULL,
                       .large_displacements = displacements};
}

static inline MPI_Count px_block_count(const px_blocks *blocks, int rank)
{
    return blocks->counts         ? blocks->counts[rank]
           : blocks->large_counts ? blocks->large_counts[rank]
                                  : blocks->count;
}

static inline MPI_Count px_block_displacement(const px_blocks *blocks, int rank)
{
    return blocks->displacements         ? blocks->displacements[rank]
           : blocks->large_displacements ? blocks->large_displacements[rank]
                                         : rank * blocks->step;
}

typedef struct px_type_shape {
    MPI_Count size, extent;
    bool is_dense; /* its bytes lie in memory as they do in a message */
} px_type_shape;

px_type_shape px_shape_of(MPI_Datatype type);

/* 0 for a type that was made with large counts. */
int px_combiner_of(MPI_Datatype type);

/* Packs data, or unpacks into it. Returns MPI's code, and has raised any error. */
int px_convert(char *data, MPI_Count count, MPI_Datatype type, px_type_shape shape, char *packed,
               MPI_Comm comm, bool packs);

#endif
