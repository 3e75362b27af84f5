/* What the settings promise is what MPI is asked to do. */
#include "support/spy.h"
#include "support/traffic.h"

#include <stdlib.h>
#include <string.h>

enum { N_RANKS = 5 };

static pexch_context *context;
static pexch_channel *channel;

static void open_channel(pexch_context *made)
{
    ASSERT(test_size == N_RANKS, "this test is written for %d ranks", N_RANKS);
    context = made;
    channel = traffic_channel(context, "watched");
}

static void close_channel(void)
{
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}

/* The barriers keep other calls' messages out of the record. */
static void watch(const size_t counts[N_RANKS], size_t elem_size)
{
    traffic_round round = traffic_round_create(1, counts, elem_size);
    spy_reset();
    test_barrier();
    traffic_run(channel, &round, TRAFFIC_SPARSE);
    test_barrier();
    traffic_round_free(&round);
}

static void watch_ring(size_t count, size_t elem_size)
{
    size_t counts[N_RANKS] = {0};
    counts[traffic_next()] = count;
    watch(counts, elem_size);
}

static void watch_dense(size_t bytes)
{
    watch((size_t[N_RANKS]){bytes, bytes, bytes, bytes, bytes}, 1);
}

static void assert_collectives(int alltoalls, int barriers)
{
    ASSERT(spy.alltoalls == alltoalls && spy.barriers == barriers && spy.other_collectives == 0,
           "%d Ialltoall, %d Ibarrier, %d other collectives", spy.alltoalls, spy.barriers,
           spy.other_collectives);
}

static void assert_sends(size_t count)
{
    ASSERT(spy.sends.count == count, "%zu MPI messages, not %zu", spy.sends.count, count);
}

START_TEST(alltoall_calls_ialltoall)
{
    open_channel(test_context("algorithm=alltoall,%s", test_links[_i]));
    watch_ring(100, 1);
    assert_collectives(1, 0);
    if (_i == TEST_LINK_MPI)
        assert_sends(1);
    watch_ring(0, 1);
    assert_collectives(1, 0);
    assert_sends(0);
    close_channel();
}
END_TEST

START_TEST(nbx_calls_issend_and_ibarrier)
{
    open_channel(test_context("algorithm=nbx,%s", test_links[_i]));
    watch_ring(100, 1);
    assert_collectives(0, 1);
    assert_sends(1);
    ASSERT(spy.sends.first[0].synchronous && spy.sends.first[0].rank == traffic_next(),
           "no MPI_Issend went to the destination");

    size_t to_self[N_RANKS] = {0};
    to_self[test_rank] = 100000;
    watch(to_self, 1);
    assert_collectives(0, 1);
    assert_sends(0);
    close_channel();
}
END_TEST

START_TEST(direct_takes_one_trip)
{
    open_channel(test_context("algorithm=direct,shm=off"));
    watch_dense(512);
    assert_collectives(0, 0);
    assert_sends(N_RANKS - 1);
    ASSERT(spy.sends.largest == SPY_ENVELOPE_BYTES + 512, "%zu bytes", spy.sends.largest);
    close_channel();
}
END_TEST

START_TEST(crystal_takes_logarithmic_steps)
{
    open_channel(test_context("algorithm=crystal,shm=off"));
    watch_dense(64);
    assert_collectives(0, 0);
    assert_sends(3);
    close_channel();
}
END_TEST

START_TEST(one_node_needs_no_mpi)
{
    open_channel(test_context("%s", ""));
    for (size_t bytes = 1; bytes <= 1000000; bytes *= 100) {
        watch_dense(bytes);
        assert_collectives(0, 0);
        assert_sends(0);
    }
    close_channel();
}
END_TEST

START_TEST(any_sent_is_free)
{
    if (strcmp(traffic_algorithms[_i], "nbx") == 0)
        return;
    open_channel(test_context("algorithm=%s,shm=off", traffic_algorithms[_i]));
    watch((size_t[N_RANKS]){[1] = test_rank == 3}, 1);
    spy_reset();
    /* One rank asks alone, which could not work if it took the others. */
    bool any = false;
    if (test_rank == 0) {
        ASSERT_OK(pexch_any_sent(channel, &any));
        ASSERT(any, "rank 3's message was overlooked");
    }
    assert_collectives(0, 0);
    assert_sends(0);
    close_channel();
}
END_TEST

START_TEST(neighbors_talk_only_to_neighbors)
{
    context = test_context("shm=off");
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &(int){traffic_next()}, 1, &channel));
    watch_ring(100, 1);
    assert_collectives(0, 0);
    ASSERT(spy.sends.count >= 1 && spy.sends.count <= 2, "%zu messages", spy.sends.count);
    for (size_t i = 0; i < spy.sends.count; i++) {
        const int rank = spy.sends.first[i].rank;
        ASSERT(rank == traffic_next() || rank == traffic_previous(), "a message to rank %d", rank);
    }
    close_channel();
}
END_TEST

static void assert_chunk_order(const spy_log *log, const int expected[N_RANKS - 1])
{
    int n_seen = 0;
    for (size_t i = 0; i < log->count; i++) {
        if (log->first[i].tag < SPY_FIRST_CHUNK_TAG)
            continue;
        ASSERT(n_seen < N_RANKS - 1 && log->first[i].rank == expected[n_seen],
               "payload %d is that of rank %d", n_seen, log->first[i].rank);
        n_seen++;
    }
    ASSERT(n_seen == N_RANKS - 1, "%d payloads", n_seen);
}

START_TEST(sends_go_in_order)
{
    static const char *const algorithms[] = {"alltoall", "nbx", "direct"};
    static const size_t sizes[N_RANKS] = {0, 90000, 70000, 50000, 70000};
    const bool by_rank = _i % 2;
    const int *order = by_rank ? (const int[]){1, 2, 3, 4} : (const int[]){3, 2, 4, 1};
    open_channel(test_context("shm=off,algorithm=%s%s", algorithms[_i / 2],
                              by_rank ? ",send_order=rank" : ""));
    watch(test_rank == 0 ? sizes : (size_t[N_RANKS]){0}, 1);
    if (test_rank == 0)
        assert_chunk_order(&spy.sends, order);

    static char data[90000];
    pexch_message sends[N_RANKS];
    for (int rank = 0; rank < N_RANKS; rank++)
        sends[N_RANKS - 1 - rank] = (pexch_message){rank, data, sizes[rank]};
    spy_reset();
    ASSERT_OK(pexch_exchange_buf(context, sends, test_rank == 0 ? N_RANKS : 0,
                                 &(pexch_slot){0, data, sizes[test_rank]}, 1, 1, 0, NULL));
    if (test_rank == 0)
        assert_chunk_order(&spy.sends, order);
    close_channel();
}
END_TEST

/* The chunks sent are n_full of full_bytes, then one of last_bytes unless that is 0. */
static void assert_chunks(size_t n_full, size_t full_bytes, size_t last_bytes)
{
    size_t n_chunks = 0;
    for (size_t i = 0; i < spy.sends.count; i++) {
        const spy_message *message = &spy.sends.first[i];
        if (message->tag >= SPY_FIRST_CHUNK_TAG)
            ASSERT(message->bytes == (n_chunks++ < n_full ? full_bytes : last_bytes),
                   "chunk %zu has %zu bytes", n_chunks - 1, message->bytes);
    }
    ASSERT(n_chunks == n_full + (last_bytes > 0), "%zu chunks", n_chunks);
}

START_TEST(chunks_hold_whole_elements)
{
    open_channel(test_context("shm=off,max_comms_size=64"));
    watch_ring(63, 1);
    assert_chunks(0, 64, 63);
    watch_ring(64, 1);
    assert_chunks(1, 64, 0);
    watch_ring(65, 1);
    assert_chunks(1, 64, 1);
    watch_ring(11, 12);
    assert_chunks(2, 60, 12);
    watch_ring(3, 100);
    assert_chunks(3, 100, 0);
    close_channel();

    open_channel(test_context("shm=off,max_comms_size=0"));
    watch_ring(9000000, 1);
    assert_chunks(1, 9000000, 0);
    close_channel();
}
END_TEST

/* Relays join small messages, and must cut the result too. */
START_TEST(no_message_exceeds_the_limit)
{
    open_channel(
        test_context("algorithm=%s,ranks_per_node=2,max_comms_size=256", traffic_algorithms[_i]));
    for (size_t bytes = 200; bytes < 2000; bytes *= 3) {
        watch_dense(bytes);
        ASSERT(spy.sends.largest <= 256, "an MPI message of %zu bytes", spy.sends.largest);
        ASSERT(test_sum((int64_t)spy.sends.bytes) >= 16 * (int64_t)bytes, "too little was seen");
    }
    close_channel();
}
END_TEST

static void assert_window(const spy_log *log, size_t least, size_t most)
{
    ASSERT(log->bytes_in_flight == 0, "%zu bytes are still in flight", log->bytes_in_flight);
    ASSERT(log->most_in_flight >= least && log->most_in_flight <= most,
           "up to %zu bytes were in flight", log->most_in_flight);
}

START_TEST(the_window_bounds_what_is_in_flight)
{
    enum { CHUNK = 4096, N_PEERS = N_RANKS - 1 };
    const size_t window = _i ? 16 * CHUNK : 1;
    open_channel(test_context("shm=off,max_comms_size=%d,max_in_flight=%zu", CHUNK, window));
    watch_dense(50 * CHUNK);
    /* Each peer always has one chunk under way. */
    assert_window(&spy.sends, _i ? window / 2 : N_PEERS * CHUNK, window + N_PEERS * CHUNK);
    assert_window(&spy.receives, CHUNK, window + N_PEERS * CHUNK);
    close_channel();
}
END_TEST

/* A receive that would take any stray message waits through a context's whole life. */
START_TEST(the_callers_messages_are_left_alone)
{
    int received = -1;
    MPI_Request receive, send;
    PMPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &receive);
    open_channel(test_context("ranks_per_node=2"));
    watch_dense(20000);
    close_channel();
    PMPI_Isend(&test_rank, 1, MPI_INT, traffic_next(), 0, MPI_COMM_WORLD, &send);
    test_wait(&receive);
    test_wait(&send);
    ASSERT(received == traffic_previous(), "%d arrived", received);

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    ASSERT(handler == MPI_ERRORS_ARE_FATAL, "the caller's error handler was replaced");
    MPI_Errhandler_free(&handler);
}
END_TEST

/* Rank 1 joins only once its large message is received, which takes rank 0's MPI. */
START_TEST(waiting_keeps_mpi_going)
{
    enum { BYTES = 1 << 22 };
    open_channel(test_context("%s", ""));
    char *data = test_alloc(BYTES, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    test_barrier();
    if (test_rank == 0)
        PMPI_Irecv(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    if (test_rank == 1) {
        test_sleep(0.02);
        PMPI_Issend(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        test_wait(&request);
    }
    traffic_ring(channel, 8, 0);
    test_wait(&request);
    free(data);
    close_channel();
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(alltoall_calls_ialltoall, 2);
    test_add_loop(nbx_calls_issend_and_ibarrier, 2);
    test_add(direct_takes_one_trip);
    test_add(crystal_takes_logarithmic_steps);
    if (TEST_SHARED_MEMORY)
        test_add(one_node_needs_no_mpi);
    test_add_loop(any_sent_is_free, TRAFFIC_N_ALGORITHMS);
    test_add(neighbors_talk_only_to_neighbors);
    test_add_loop(sends_go_in_order, 6);
    test_add(chunks_hold_whole_elements);
    test_add_loop(no_message_exceeds_the_limit, TRAFFIC_N_ALGORITHMS);
    test_add_loop(the_window_bounds_what_is_in_flight, 2);
    test_add(the_callers_messages_are_left_alone);
    test_add(waiting_keeps_mpi_going);
    return test_main(argc, argv, "5");
}
