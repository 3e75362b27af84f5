/* Records which cache lines of shared memory the library reads and writes. */
#ifndef TEST_COUNTS_ACCESSES_H
#define TEST_COUNTS_ACCESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_LINES = 1024 };

/* A line has the same number in every process. */
typedef struct line_set {
    size_t count;
    uint64_t lines[MOST_LINES];
} line_set;

bool line_set_has(const line_set *set, uint64_t line);

/* Adds the accesses to files in /dev/shm that are mapped now to the two sets, until the stop. */
void accesses_record(line_set *reads, line_set *writes);
void accesses_stop(void);

#endif
