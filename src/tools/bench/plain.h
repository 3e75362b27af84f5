/* The four ways in which solvers exchange messages of unknown size with plain MPI, as variants
 * that play a script. Where a round's sizes are known, all four just post MPI_Irecv and MPI_Isend.
 * Their buffers are full-grown from the start, so a round allocates nothing. */
#ifndef PX_TOOLS_PLAIN_H
#define PX_TOOLS_PLAIN_H

#include "tools/bench/benchmark.h"
#include "tools/bench/script.h"

enum { PX_PLAIN_WAYS = 4 };

typedef struct px_plain px_plain;

/* Without the rounds of channels the ways do not differ, and only the first is of use. */
static inline size_t px_plain_count_ways(const px_script *script)
{
    return px_script_has_channels(script) ? PX_PLAIN_WAYS : 1;
}

/* Collective. Fills in the variants: Alltoall then send, Alltoall then Alltoallv, NBX then send,
 * NBX with payload. NULL, with the problem set, if a round is more than an int can count. */
px_plain *px_plain_start(px_bench *bench, const px_script *script,
                         px_variant variants[PX_PLAIN_WAYS]);

/* Accepts NULL. */
void px_plain_end(px_plain *plain);

#endif
