/* Stands between the library and the system. MPI becomes as awkward as its standard allows, and one
 * chosen call, to MPI or for memory, fails. */
#ifndef STRESS_SHIM_H
#define STRESS_SHIM_H

#include "support/support.h"

/* From now on, by the seed: sends are synchronous, completions are reported late and out of order,
 * and probes overlook some sources for a while. */
void shim_disturb(uint64_t seed);
void shim_calm(void);

typedef struct shim_tally {
    int64_t synchronous, delayed, overlooked;
} shim_tally;

extern shim_tally shim_disturbances;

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
