/* For containers.sh, which picks one test and sets up its surroundings. */
#include "support/traffic.h"

#include <stdlib.h>
#include <sys/statvfs.h>

enum { BYTES = 1000000, MIB = 1 << 20 };

static uint64_t free_bytes(void)
{
    struct statvfs space;
    ck_assert_int_eq(statvfs("/dev/shm", &space), 0);
    return (uint64_t)space.f_bavail * space.f_frsize;
}

/* All ranks at once want more than the 64 MiB there are. 32 are left to MPI, which uses some. */
START_TEST(filling)
{
    enum { N_CHANNELS = 24 };
    pexch_context *context = test_context("%s", "");
    pexch_channel *channels[N_CHANNELS];
    int64_t shared = 0, through_mpi = 0;
    for (int i = 0; i < N_CHANNELS; i++) {
        channels[i] = traffic_channel(context, NULL);
        traffic_ring(channels[i], BYTES, (uint64_t)i);
        pexch_stats stats;
        ASSERT_OK(pexch_channel_stats(channels[i], &stats));
        shared += (int64_t)stats.shm_bytes;
        through_mpi += (int64_t)stats.mpi_bytes;
    }
    ck_assert_int_ge(test_sum(shared), BYTES);
    ck_assert_int_ge(test_sum(through_mpi), BYTES);
    ck_assert_uint_ge(free_bytes() / MIB, 16);
    test_barrier();
    for (int i = 0; i < N_CHANNELS; i++)
        pexch_channel_destroy(channels[i]);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(exchanging)
{
    const char *options = getenv("TENANT_OPTIONS");
    pexch_context *context = test_context("%s", options ? options : "");
    pexch_channel *channel = traffic_channel(context, NULL);
    traffic_ring(channel, 100, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(filling);
    test_add(exchanging);
    return test_main(argc, argv, "3");
}
