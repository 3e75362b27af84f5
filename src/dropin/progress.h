/* MPI's own collectives also move the program's other messages. These calls do that for those that
 * run on pexch, where a rank that need not wait would never enter MPI. */
#ifndef PX_DROPIN_PROGRESS_H
#define PX_DROPIN_PROGRESS_H

#include "dropin/calls.h"

#include <stdatomic.h>

/* How often a communicator's calls enter MPI. All zero is a valid start. */
typedef struct px_pace {
    int calls_left, calls_skipped;
    uint64_t polled_at; /* in px_nanoseconds */
} px_pace;

/* Whether messages that were sent before the latest collective may not have been taken in. */
extern atomic_bool px_mpi_lags;

/* Lets MPI make progress once. */
void px_poll_mpi(void);
void px_poll_and_set_pace(px_pace *pace);

/* After each call on pexch. Polls in all of them, unless they come so fast that it would show. */
static inline void px_keep_mpi_moving(px_pace *pace)
{
    atomic_store_explicit(&px_mpi_lags, true, memory_order_relaxed);
    if (--pace->calls_left < 0)
        px_poll_and_set_pace(pace);
}

static inline bool px_mpi_may_lag(void)
{
    return atomic_load_explicit(&px_mpi_lags, memory_order_relaxed) && !px_inside;
}

/* Takes in what is waiting for MPI. */
void px_catch_up(void);

/* Makes a probe or test. Inside a node, MPI's collectives take in all that was sent before them,
 * and programs rely on that. So after one on pexch, a no counts only once MPI has caught up. */
#define PX_ASK(question, is_answered)                                                              \
    do {                                                                                           \
        question;                                                                                  \
        if (!(is_answered) && px_mpi_may_lag()) {                                                  \
            px_catch_up();                                                                         \
            question;                                                                              \
            if (!(is_answered))                                                                    \
                atomic_store_explicit(&px_mpi_lags, false, memory_order_relaxed);                  \
        }                                                                                          \
    } while (0)

#endif
