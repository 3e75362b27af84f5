/* Watches the library's MPI calls through the profiling interface. Whenever it is linked in, a call
 * on MPI_COMM_WORLD or a tag above 32767, the least MPI_TAG_UB, fails the test. */
#ifndef TEST_SPY_H
#define TEST_SPY_H

#include "support.h"

enum { SPY_CAPACITY = 4096, SPY_FIRST_CHUNK_TAG = 3, SPY_ENVELOPE_BYTES = 32 };

typedef struct spy_message {
    int rank, tag;
    size_t bytes;
    bool synchronous;
} spy_message;

typedef struct spy_log {
    size_t count, bytes, largest;
    spy_message first[SPY_CAPACITY];
    /* Of chunks: messages that are not envelopes. */
    size_t bytes_in_flight, most_in_flight;
} spy_log;

typedef struct spy_record {
    spy_log sends, receives;
    int alltoalls, barriers, other_collectives;
} spy_record;

extern spy_record spy;

/* Nothing may be in flight. */
void spy_reset(void);

#endif
