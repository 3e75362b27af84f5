/* One round of each collective, by plain MPI and by pexch: write the data, make the call, and read
 * all of the result. */
#ifndef PX_TOOLS_COLLECTIVE_ROUNDS_H
#define PX_TOOLS_COLLECTIVE_ROUNDS_H

#include "tools/bench/bench.h"

/* What the rounds share. Every buffer is made once, with room for what arrives. */
typedef struct px_round {
    MPI_Comm comm;
    int rank, n_ranks;
    pexch_context *context;
    pexch_channel *channel;
    int root;
    double stamp;         /* rank r's data holds stamp + r */
    size_t count;         /* doubles from or for each rank */
    double *own, *all;    /* room for count doubles, and for that many from each rank */
    int *counts, *starts; /* one for each rank, as are sends */
    pexch_message *sends;
} px_round;

/* Both functions say whether the result was right. */
typedef struct px_collective {
    const char *name;
    bool (*by_mpi)(px_round *round);
    bool (*by_pexch)(px_round *round);
    size_t showcase_bytes; /* a size with a target of its own, or 0 */
    double showcase_target;
} px_collective;

/* Ends with {0}. */
extern const px_collective px_collectives[];

#endif
