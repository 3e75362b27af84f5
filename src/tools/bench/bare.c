/* In each step a rank writes one piece, publishes the step's number, waits for its partner's number
 * and reads the other piece. Its next step writes the piece that it has just read: nobody else
 * needs that one, and it is in this core's cache. A few bytes travel in the number's own line.
 * Two such lines are enough, as a rank is never more than one step ahead. */
#include "tools/bench/bare.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { PIECE_BYTES = 64 * 1024, INLINE_BYTES = 56, SPINS_PER_YIELD = 1 << 14 };

/* Processors prefetch a cache line's neighbour, so that stays empty. */
typedef struct flagged_line {
    _Alignas(128) _Atomic uint64_t step;
    char data[INLINE_BYTES];
} flagged_line;

/* The pieces start half a page in: memcpy between nearly equal offsets in a page can be two to
 * three times slower. */
typedef struct px_bare_pair {
    flagged_line lines[2][2];
    _Alignas(PX_PAGE / 2) char pieces[2][PIECE_BYTES];
} px_bare_pair;

px_bare px_bare_create(const px_bench *bench, int partner)
{
    px_bare bare = {.side = bench->rank > partner};
    bool is_owner = bench->rank < partner;
    MPI_Aint bytes = is_owner ? (MPI_Aint)sizeof(px_bare_pair) + PX_PAGE : 0;
    void *memory = NULL;
    int unit = 1;
    MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, bench->comm, &memory, &bare.window);
    if (partner != bench->rank) {
        MPI_Win_shared_query(bare.window, is_owner ? bench->rank : partner, &bytes, &unit, &memory);
        bare.pair = px_next_page(memory);
        if (is_owner)
            memset(bare.pair, 0, sizeof *bare.pair);
    }
    px_bench_barrier(bench);
    return bare;
}

void px_bare_free(px_bare *bare)
{
    MPI_Win_free(&bare->window);
}

static void exchange_piece(px_bare *bare, const char *outgoing, char *incoming, size_t bytes)
{
    uint64_t step = ++bare->step;
    unsigned parity = step % 2;
    flagged_line *own = &bare->pair->lines[bare->side][parity];
    flagged_line *other = &bare->pair->lines[!bare->side][parity];
    bool is_inline = bytes <= INLINE_BYTES;
    memcpy(is_inline ? own->data : bare->pair->pieces[bare->side == parity], outgoing, bytes);
    atomic_store_explicit(&own->step, step, memory_order_release);
    for (unsigned spins = 1; atomic_load_explicit(&other->step, memory_order_acquire) != step;
         spins++)
        if (spins % SPINS_PER_YIELD == 0)
            sched_yield();
    memcpy(incoming, is_inline ? other->data : bare->pair->pieces[bare->side != parity], bytes);
}

void px_bare_exchange(px_bare *bare, const char *outgoing, char *incoming, size_t bytes)
{
    if (!bare->pair) {
        memcpy(incoming, outgoing, bytes);
        return;
    }
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        exchange_piece(bare, outgoing + done, incoming + done,
                       bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES);
}
