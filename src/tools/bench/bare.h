/* An exchange between pairs of ranks through shared memory, with no checks, matching or progress.
 * It shows how fast a library could be on this node. */
#ifndef PX_TOOLS_BARE_H
#define PX_TOOLS_BARE_H

#include "tools/bench/bench.h"

enum { PX_PAGE = 4096 };

static inline void *px_next_page(void *address)
{
    return (char *)address + -(uintptr_t)address % PX_PAGE;
}

typedef struct px_bare {
    MPI_Win window;
    struct px_bare_pair *pair; /* NULL for a rank that is its own partner */
    unsigned side;             /* 0 on the pair's lower rank, and 1 on the other */
    uint64_t step;
} px_bare;

/* Both are collective, and all ranks must be on one node. */
px_bare px_bare_create(const px_bench *bench, int partner);
void px_bare_free(px_bare *bare);

/* Both partners give the same size. It is fastest if both buffers start on a page. */
void px_bare_exchange(px_bare *bare, const char *outgoing, char *incoming, size_t bytes);

#endif
