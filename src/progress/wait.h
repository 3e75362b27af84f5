/* The wait loop. */
#ifndef PX_PROGRESS_WAIT_H
#define PX_PROGRESS_WAIT_H

#include "progress/request.h"

/* Makes the engine one of those whose long waits advance each other's requests, and ends that. Only
 * for a process whose threads never communicate at the same time. */
void px_progress_join(px_engine *engine);
void px_progress_leave(px_engine *engine);

/* Advances every open request once, and lets others run if that got nowhere on a crowded core.
 * Repeated calls time out in the name of the request, unless that is NULL. */
void px_poll_once(px_engine *engine, const pexch_request *request);

/* Polls until the request is over, which a broken context makes it. */
void px_wait(pexch_request *request);

/* The same, but it also returns once that long has gone by. */
void px_wait_at_most(pexch_request *request, double seconds);

/* Polls the engines of all the requests until one is over, and returns the lowest such position.
 * Some may be NULL, but not all. */
size_t px_wait_any(pexch_request *const *requests, size_t count);

PX_COLD px_awaited px_list_awaited(const pexch_request *request);

/* A pause between two loads of a polled cache line. Loads in close succession keep taking the line
 * from the rank that is about to write it. */
static inline void px_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
