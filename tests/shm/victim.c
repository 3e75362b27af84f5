/* For killed.sh. Each rank lists the files in /dev/shm that its context has mapped; then rank 1
 * kills itself in the middle of an exchange. */
#include "support/traffic.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void list_mappings(const char *when)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    ck_assert_ptr_nonnull(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        if (strstr(line, "/dev/shm/"))
            printf("%s %s", when, strstr(line, "/dev/shm/"));
        (void)fflush(stdout);
    }
    (void)fclose(maps);
}

START_TEST(dies_in_an_exchange)
{
    list_mappings("before");
    pexch_channel *channel = traffic_channel(test_context("timeout=0"), NULL);
    traffic_ring(channel, 100000, 1);
    list_mappings("after");
    printf("process %ld\n", (long)getpid());
    (void)fflush(stdout);
    test_sleep(0.1);
    test_barrier();

    pexch_request *request;
    ASSERT_OK(pexch_flush(channel, &request));
    if (test_rank == 1)
        (void)raise(SIGKILL);
    ASSERT_OK(pexch_wait(&request));
    traffic_ring(channel, 100000, 2);
    puts("survived");
}
END_TEST

int main(int argc, char **argv)
{
    test_add(dies_in_an_exchange);
    return test_main(argc, argv, "3");
}
