/* The library under SimGrid, where every rank is a coroutine of one process. So ranks share the
 * globals, and give way to each other only inside MPI calls. */
#ifndef SIM_H
#define SIM_H

#include <pexch.h>

enum { MOST_RANKS = 4096, RANKS_PER_HOST = 16 };

/* Each 4 bytes of a payload start with this, which tells payloads from the protocol on the wire. */
#define PAYLOAD_MARK "\xc5\x9b\xe7"

/* What one rank's library has done, as seen from outside it. */
typedef struct meter {
    int64_t work;                /* basic blocks run and cache lines copied, but for idle polls */
    int64_t memory, peak_memory; /* bytes from malloc */
    int64_t messages, bytes_received;
    int64_t crossings; /* messages to another host */
    int64_t collectives;
    /* By destination host, the messages that held any payload. */
    int payloads[MOST_RANKS / RANKS_PER_HOST];
} meter;

/* Zeroes this rank's counts, lowers its peak to its present memory, and starts to count. */
void meter_start(void);
meter meter_stop(void);

/* ---- For the cases ---- */

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int64_t combined(MPI_Comm comm, int64_t value, MPI_Op op);

/* Ends the simulation unless the condition holds. */
void require(bool condition, const char *format, ...) __attribute__((format(printf, 2, 3)));
void require_ok(pexch_status status);

/* Prints on rank 0. */
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory that no meter sees. */
void *unmetered_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void unmetered_free(void *memory);

/* The first ranks of the world; MPI_COMM_NULL on the others. */
MPI_Comm first_ranks(int n_ranks);

/* One metered exchange of bytes. Both lists give ranks and counts, recvs in ascending order; the
 * data are made here, and every byte that arrives is checked. */
meter checked_exchange(pexch_channel *channel, int round, pexch_message *sends, size_t n_sends,
                       const pexch_message *recvs, size_t n_recvs);

void halo_case(const char *path);
void dense_case(void);
void scaling_case(void);

#endif
