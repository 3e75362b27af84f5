#include "dropin/watch.h"

#include "dropin/rounds.h"
#include "dropin/stats.h"

#include <pthread.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* What a persistent request sends at each start. */
typedef struct persistent {
    MPI_Request request;
    int world_rank; /* or MPI_PROC_NULL */
    uint64_t bytes;
    UT_hash_handle hh;
} persistent;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static persistent *persistents;

static uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)(count * size);
}

/* Only a trace needs the true rank. It is MPI_UNDEFINED for one of another job. */
static int world_rank_of(int rank, MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD || rank == MPI_PROC_NULL || !px_job.has_trace)
        return rank;
    MPI_Group peers, world;
    int is_inter = 0, world_rank = MPI_UNDEFINED;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &peers);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(peers, 1, &rank, world, &world_rank);
    PMPI_Group_free(&peers);
    PMPI_Group_free(&world);
    return world_rank;
}

static void note_message(px_mpi_call call, int world_rank, uint64_t bytes)
{
    if (world_rank == MPI_PROC_NULL)
        return;
    px_stats_add_traffic(call, 1, bytes);
    if (px_job.has_trace && world_rank != MPI_UNDEFINED)
        px_rounds_add(call, world_rank, bytes);
}

/* The number of ranks that a collective's blocks are for, and whether they are the whole job. */
static int count_peers(MPI_Comm comm, bool *is_everywhere)
{
    int is_inter = 0, size = 0, world_size = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size);
    PMPI_Comm_size(MPI_COMM_WORLD, &world_size);
    *is_everywhere = !is_inter && size == world_size;
    return size;
}

void px_note_call(px_mpi_call call, px_verdict verdict, uint64_t start)
{
    px_stats_add_call(call, verdict, px_nanoseconds() - start);
}

void px_note_reduction(px_mpi_call call, MPI_Count count, MPI_Datatype type, MPI_Comm comm)
{
    px_note_bytes(call, count, type);
    if (!px_job.has_trace)
        return;
    bool is_everywhere;
    count_peers(comm, &is_everywhere);
    px_rounds_close(call, false);
    if (is_everywhere)
        px_rounds_close(call, true);
}

void px_note_alltoall(px_mpi_call call, const px_blocks *sent, MPI_Comm comm)
{
    bool is_everywhere;
    const int n_peers = count_peers(comm, &is_everywhere);
    px_note_wait();
    for (int rank = 0; rank < n_peers; rank++) {
        const uint64_t bytes = bytes_of(px_block_count(sent, rank), sent->type);
        if (bytes > 0)
            note_message(call, world_rank_of(rank, comm), bytes);
    }
    if (px_job.has_trace)
        px_rounds_close(call, is_everywhere);
}

void px_note_bytes(px_mpi_call call, MPI_Count count, MPI_Datatype type)
{
    px_stats_add_traffic(call, 0, bytes_of(count, type));
}

void px_note_send(px_mpi_call call, int count, MPI_Datatype type, int dest, MPI_Comm comm)
{
    note_message(call, world_rank_of(dest, comm), bytes_of(count, type));
}

/* An entry lasts until MPI uses its handle for another such request. */
void px_note_persistent(MPI_Request request, int count, MPI_Datatype type, int dest, MPI_Comm comm)
{
    const int world_rank = world_rank_of(dest, comm);
    const uint64_t bytes = bytes_of(count, type);
    persistent *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, persistents, &request, sizeof(MPI_Request), entry);
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->request = request;
        HASH_ADD(hh, persistents, request, sizeof(MPI_Request), entry);
    }
    if (entry) {
        entry->world_rank = world_rank;
        entry->bytes = bytes;
    }
    pthread_mutex_unlock(&lock);
}

void px_note_start(px_mpi_call call, MPI_Request request)
{
    const persistent *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, persistents, &request, sizeof(MPI_Request), entry);
    pthread_mutex_unlock(&lock);
    if (entry)
        note_message(call, entry->world_rank, entry->bytes);
}

void px_note_wait(void)
{
    if (px_job.has_trace)
        px_rounds_close(PX_CALL_Wait, false);
}

void px_watch_start(void)
{
    if (px_job.has_trace)
        px_rounds_start();
    if (px_job.has_stats)
        px_stats_start();
}

void px_watch_end(void)
{
    if (px_job.has_stats)
        px_stats_end();
    if (px_job.has_trace)
        px_rounds_end();
    persistent *entry = persistents;
    HASH_CLEAR(hh, persistents);
    for (persistent *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
