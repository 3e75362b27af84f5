/* Counts what the library allocates. Its objects are linked into the test with --wrap, so that
 * MPI's own memory is not seen. */
#ifndef TEST_HEAP_H
#define TEST_HEAP_H

#include <stdint.h>

enum { KIB = 1024, MIB = 1024 * KIB };

/* Since the last reset. */
typedef struct heap_record {
    int64_t n_allocations, live_bytes, peak_bytes;
    int64_t failing; /* the allocation that is to fail, from 1; or 0 */
} heap_record;

extern heap_record heap;

void heap_reset(void);

#endif
