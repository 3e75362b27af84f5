/* One-way traffic to a slow rank takes bounded memory on both. */
#include "support/heap.h"
#include "support/traffic.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void __asan_init(void) __attribute__((weak));

static char data[KIB], room[KIB];

static int64_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ASSERT(file && fgets(line, sizeof line, file) && strchr(line, ' '), "cannot read statm");
    (void)fclose(file);
    return strtoll(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Takes in whatever comes, as a rank does that waits for something else. */
static void dawdle(pexch_request **other)
{
    bool done;
    for (const double start = MPI_Wtime(); MPI_Wtime() - start < 0.05; sched_yield())
        ASSERT_OK(pexch_test(other, &done));
}

static void flood(pexch_context *context, pexch_channel *channel, pexch_request **other)
{
    const pexch_message send = {1, data, KIB};
    for (int i = 0; i < test_scaled(100000); i++) {
        if (test_rank == 1 && i % 50000 == 0)
            dawdle(other);
        memcpy(data, &i, sizeof i);
        ASSERT_OK(channel ? pexch_exchange(channel, &send, test_rank == 0, 1, NULL)
                          : pexch_exchange_buf(context, &send, test_rank == 0,
                                               &(pexch_slot){0, room, KIB}, test_rank == 1, 1, 0,
                                               NULL));
        const void *received = channel ? pexch_received_from(channel, 0).data : room;
        ASSERT(test_rank != 1 || memcmp(received, &i, sizeof i) == 0, "message %d is wrong", i);
    }
}

/* Resident memory covers shared memory and MPI's queues. */
START_TEST(a_fast_sender_cannot_flood_a_slow_receiver)
{
    pexch_context *context = test_context("%s", test_links[_i % 2]);
    pexch_channel *channel = NULL;
    if (_i / 2 == 1)
        channel = traffic_channel(context, NULL);
    if (_i / 2 == 2)
        ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &(int){1}, !test_rank, &channel));
    char last;
    pexch_request *other;
    ASSERT_OK(pexch_exchange_buf(context, NULL, 0, &(pexch_slot){0, &last, 1}, test_rank == 1, 1, 1,
                                 &other));
    const int64_t resident = resident_bytes();
    heap_reset();
    flood(context, channel, &other);
    ASSERT(heap.peak_bytes < 4 * MIB, "%lld bytes were held", (long long)heap.peak_bytes);
    /* AddressSanitizer keeps freed memory resident. */
    if (!__asan_init)
        ck_assert_int_lt(resident_bytes() - resident, 12 * MIB);

    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, data, 1}, test_rank == 0, NULL, 0, 1,
                                 1, NULL));
    ASSERT_OK(pexch_wait(&other));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_fast_sender_cannot_flood_a_slow_receiver, 6);
    return test_main(argc, argv, "2");
}
