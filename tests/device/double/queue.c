/* The work of all streams, in the order in which it was queued.
 *
 * Nothing runs until the host waits for it, or for work that must follow it. Where the rules leave
 * the order open, newer work runs first. A program that lacks a wait therefore sees stale data
 * every time, and not only when it is unlucky. */
#include "driver.h"

#include <stdlib.h>

enum { POLLS_UNTIL_READY = 2 };

static work *newest;
static uint64_t last_number;

void queue_add(work *added, CUstream stream)
{
    added->stream = stream;
    added->number = ++last_number;
    added->older = newest;
    if (newest)
        newest->newer = added;
    newest = added;
}

uint64_t queue_last_number(void)
{
    return last_number;
}

work *queue_numbered(uint64_t number)
{
    work *w = newest;
    while (w && w->number != number)
        w = w->older;
    return w;
}

work *queue_last_of(CUstream stream)
{
    work *w = newest;
    while (w && w->stream != stream)
        w = w->older;
    return w;
}

bool queue_needs(CUmodule module)
{
    const work *w = newest;
    while (w && w->module != module)
        w = w->older;
    return w != NULL;
}

/* The legacy stream takes turns with every stream of its context but the non-blocking ones. */
static bool must_precede(const work *earlier, const work *later)
{
    const struct CUstream_st *a = earlier->stream, *b = later->stream;
    if (a == b || later->awaited == earlier->number)
        return true;
    return a->context == b->context && (a->kind == STREAM_LEGACY || b->kind == STREAM_LEGACY) &&
           a->kind != STREAM_NON_BLOCKING && b->kind != STREAM_NON_BLOCKING;
}

static work *newest_obstacle(const work *goal)
{
    work *w = goal->older;
    while (w && !must_precede(w, goal))
        w = w->older;
    return w;
}

static void run_and_remove(work *ready)
{
    if (ready->run)
        ready->run(ready);
    if (ready->older)
        ready->older->newer = ready->newer;
    if (ready->newer)
        ready->newer->older = ready->older;
    else
        newest = ready->older;
    free(ready);
}

/* A search in depth without recursion, as a queue can be longer than a thread's stack allows. */
void queue_finish(work *goal)
{
    if (goal)
        goal->waiter = NULL;
    while (goal) {
        work *next = newest_obstacle(goal);
        if (next) {
            next->waiter = goal;
        } else {
            next = goal->waiter;
            run_and_remove(goal);
        }
        goal = next;
    }
}

static work *last_in_context(CUcontext context)
{
    work *w = newest;
    while (w && w->stream->context != context)
        w = w->older;
    return w;
}

void queue_finish_context(CUcontext context)
{
    for (work *last; (last = last_in_context(context));)
        queue_finish(last);
}

CUresult queue_poll(work *goal)
{
    if (goal && goal->polls++ < POLLS_UNTIL_READY)
        return CUDA_ERROR_NOT_READY;
    queue_finish(goal);
    return CUDA_SUCCESS;
}
