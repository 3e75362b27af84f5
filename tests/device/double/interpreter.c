/* Runs a launch, a warp at a time and the last warp first.
 *
 * The lanes of a warp that are at the lowest instruction go on together. The others wait further
 * down, and join in when their instruction is reached. */
#include "ptx.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void kernel_fault(const instruction *in, const warp *w, unsigned lane, const char *format, ...)
{
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    fault("kernel %s, line %d of the PTX, thread %" PRIu64 " of the grid: %s",
          w->launch->kernel->name, in->line, w->first_thread + lane, problem);
}

/* waiting has the lanes that wait at each instruction, and is all zero before and after. */
static void run_warp(warp *w, lane_mask alive, lane_mask *waiting)
{
    const struct CUfunc_st *k = w->launch->kernel;
    lane_mask running = alive;
    for (size_t next = 0; alive && next < k->n_code;) {
        while (!running && !waiting[next])
            next++;
        running |= waiting[next];
        waiting[next] = 0;
        instruction *in = &k->code[next++];
        lane_mask active = running;
        if (in->guard)
            active &= (lane_mask)w->slots[in->guard][0] ^ (in->guard_is_negated ? ALL_LANES : 0);
        if (!active)
            continue;
        if (in->execute) {
            in->execute(in, w, active);
        } else if (in->target >= k->n_code) {
            running &= ~active;
            alive &= ~active;
        } else if (in->target >= next) {
            running &= ~active;
            waiting[in->target] |= active;
        } else {
            waiting[next] |= running & ~active;
            running = active;
            next = in->target;
        }
    }
}

static void broadcast(slot *to, const unsigned values[3])
{
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned l = 0; l < LANES; l++)
            to[axis][l] = values[axis];
}

static void place(uint64_t index, const unsigned extents[3], unsigned position[3])
{
    position[0] = (unsigned)(index % extents[0]);
    position[1] = (unsigned)(index / extents[0] % extents[1]);
    position[2] = (unsigned)(index / extents[0] / extents[1]);
}

static void set_thread_indices(slot *to, unsigned first, const unsigned block[3])
{
    unsigned position[3];
    place(first, block, position);
    for (unsigned l = 0; l < LANES; l++) {
        for (unsigned axis = 0; axis < 3; axis++)
            to[axis][l] = position[axis];
        for (unsigned axis = 0; axis < 3 && ++position[axis] == block[axis]; axis++)
            position[axis] = 0;
    }
}

static void run_block(warp *w, uint64_t index, lane_mask *waiting)
{
    const launch *run = w->launch;
    const unsigned threads = run->block[0] * run->block[1] * run->block[2];
    unsigned position[3];
    place(index, run->grid, position);
    broadcast(w->slots + SLOT_CTAID, position);
    for (unsigned n = (threads + LANES - 1) / LANES; n-- > 0;) {
        const unsigned first = n * LANES, left = threads - first;
        set_thread_indices(w->slots + SLOT_TID, first, run->block);
        w->first_thread = index * threads + first;
        run_warp(w, left >= LANES ? ALL_LANES : (1U << left) - 1, waiting);
    }
}

void run_launch(work *self)
{
    const launch *run = (const launch *)self;
    const struct CUfunc_st *k = run->kernel;
    warp w = {.launch = run, .slots = k->slots, .local = allocate(LANES * k->local_bytes)};
    lane_mask *waiting = allocate((k->n_code + 1) * sizeof *waiting);
    fill_with_garbage(w.local, LANES * k->local_bytes);
    broadcast(w.slots + SLOT_NTID, run->block);
    broadcast(w.slots + SLOT_NCTAID, run->grid);
    races_reset();

    /* A GPU neither heeds the host's rounding, flushing and traps nor raises its flags. */
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    for (uint64_t index = (uint64_t)run->grid[0] * run->grid[1] * run->grid[2]; index-- > 0;)
        run_block(&w, index, waiting);
    fesetenv(&host);
    free(waiting);
    free(w.local);
}
