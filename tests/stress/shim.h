/* Stands between the library and the system. MPI becomes as awkward as its standard allows, and one
 * chosen call, to MPI or for memory, fails. */
#ifndef STRESS_SHIM_H
#define STRESS_SHIM_H

#include "support/support.h"

/* From now on, by the seed: sends are synchronous, completions are reported late and out of order,
 * probes overlook some sources and tags for a while, and cancels give a message time to match. */
void shim_disturb(uint64_t seed);
void shim_calm(void);

/* What the shim has done, and how often the library has come to its rarer paths. */
typedef enum shim_event {
    SHIM_SYNCHRONOUS,
    SHIM_DELAYED,
    SHIM_OVERLOOKED,
    SHIM_CANCELLED,
    SHIM_CANCELLED_TOO_LATE,
    SHIM_PULLED,
    SHIM_PULLED_FROM_SHARED_MEMORY,
    SHIM_DOORBELL,
    SHIM_N_EVENTS
} shim_event;

extern int64_t shim_events[SHIM_N_EVENTS];

/* The name under which all calls for memory are counted. */
#define SHIM_MEMORY "memory"

/* Makes the nth call, from 1, with that name fail. Polls count only if they find something. */
void shim_arm(const char *name, int nth);
void shim_disarm(void);

/* Whether the call that was armed last has failed. */
bool shim_fired(void);

/* For the wrappers: counts a call, and tells whether it is the one to fail. */
bool shim_fails(const char *name);

/* As test_alloc, but neither counted nor failed. */
void *shim_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
