/* Whether a context finds that the job's ranks share cores. */
#include "base/crowding.h"
#include "context/context.h"
#include "support/traffic.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* On a host of 8 cores. A mask of 0 ends the list, and the first is the asking rank's. */
static const struct {
    const char *what;
    uint64_t masks[5], launcher;
    int n_ranks;
    bool crowded;
} layouts[] = {
    {"a core each", {0x01, 0x02, 0x04}, 0xff, 3, false},
    {"unbound", {0xff, 0xff, 0xff}, 0xff, 3, false},
    {"as many as the container's cores", {0x03, 0x03}, 0x03, 2, false},
    {"more than the container's cores", {0x03, 0x03, 0x03}, 0x03, 0, true},
    {"two on one core", {0x01, 0x01, 0x02}, 0xff, 3, true},
    {"beside two on one core", {0x02, 0x01, 0x01}, 0xff, 3, false},
    {"two on one core, and one unbound", {0x01, 0x01, 0xff}, 0xff, 3, true},
    {"one on a core of a full pair", {0x01, 0x03, 0x03}, 0xff, 3, true},
    {"a part of a job that fits", {0xff}, 0xff, 8, false},
    {"a part of a job that does not", {0xff}, 0xff, 9, true},
    {"a part of a job in a small container", {0x03, 0x03}, 0x03, 4, true},
    {"one socket of a full host", {0x0f, 0x0f}, 0xff, 8, false},
    {"one socket of an overfull host", {0x0f, 0x0f}, 0xff, 16, true},
    {"a part of a job that is bound by a script", {0x01}, 0x01, 8, false},
};

START_TEST(ranks_are_set_against_the_cores_that_they_cover)
{
    for (int i = 0; i < TEST_COUNT(layouts); i++)
        for (int word = 0; word < PX_CORE_WORDS; word += PX_CORE_WORDS - 1) {
            px_job job = {.n_ranks = layouts[i].n_ranks, .n_online_cores = 8};
            px_cores masks[5] = {0};
            int count = 0;
            for (; layouts[i].masks[count]; count++)
                masks[count].words[word] = layouts[i].masks[count];
            job.own = masks[0];
            job.launcher.words[word] = layouts[i].launcher;
            ASSERT(px_is_crowded(&job, masks, count) == layouts[i].crowded, "%s", layouts[i].what);
        }
}
END_TEST

static void forget_launcher(void)
{
    unsetenv("MPI_LOCALNRANKS");
    unsetenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    unsetenv("SLURM_STEP_TASKS_PER_NODE");
}

START_TEST(launchers_tell_the_ranks_on_a_host)
{
    static const struct {
        const char *tasks, *node;
        int n_ranks;
    } steps[] = {{"4", "0", 4},         {"128(x3),64", "2", 128}, {"128(x3),64", "3", 64},
                 {"2,5(x2),7", "3", 7}, {"128(x3),64", "4", 0},   {"", "0", 0},
                 {"many", "0", 0},      {"4(x", "-1", 0},         {"99999999999999999999", "0", 0}};
    forget_launcher();
    ck_assert_int_eq(px_job_on_host().n_ranks, 0);
    for (int i = 0; i < TEST_COUNT(steps); i++) {
        setenv("SLURM_STEP_TASKS_PER_NODE", steps[i].tasks, 1);
        setenv("SLURM_NODEID", steps[i].node, 1);
        ASSERT(px_job_on_host().n_ranks == steps[i].n_ranks, "node %s of %s", steps[i].node,
               steps[i].tasks);
    }
    setenv("SLURM_STEP_TASKS_PER_NODE", "1", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "6", 1);
    ck_assert_int_eq(px_job_on_host().n_ranks, 6);
    forget_launcher();
    setenv("MPI_LOCALNRANKS", " 12\r", 1);
    ck_assert_int_eq(px_job_on_host().n_ranks, 12);
    forget_launcher();
}
END_TEST

static bool is_crowded(MPI_Comm comm, const char *options)
{
    pexch_context *context;
    ASSERT_OK(comm == MPI_COMM_WORLD ? test_create_politely(options, &context)
                                     : pexch_context_create(comm, options, &context));
    const bool crowded = context->engine.crowded;
    pexch_context_destroy(context);
    return crowded;
}

START_TEST(the_setting_forces_either)
{
    forget_launcher();
    ck_assert(!is_crowded(MPI_COMM_SELF, "yield=auto"));
    ck_assert(is_crowded(MPI_COMM_SELF, "yield=on"));
    setenv("MPI_LOCALNRANKS", "5000", 1);
    ck_assert(!is_crowded(MPI_COMM_WORLD, "yield=off"));
    forget_launcher();
}
END_TEST

#ifndef PX_WITHOUT_AFFINITY
/* Binds this rank to one of the allowed cores, counted from 0. */
static void bind_to(const cpu_set_t *allowed, int position)
{
    int core = 0;
    while (!CPU_ISSET(core, allowed) || position-- > 0)
        core++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

/* The launcher's mask is the same for all ranks, even if it has bound them. */
START_TEST(a_context_sees_how_its_ranks_are_bound)
{
    cpu_set_t before, allowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
    ck_assert_int_eq(sched_getaffinity(getppid(), sizeof allowed, &allowed), 0);
    test_bcast(&allowed, sizeof allowed, 0);
    forget_launcher();
    bind_to(&allowed, 0);
    ck_assert(is_crowded(MPI_COMM_WORLD, ""));
    ck_assert(is_crowded(MPI_COMM_WORLD, "shm=off,ranks_per_node=1"));
    if (CPU_COUNT(&allowed) > 1) {
        bind_to(&allowed, test_rank == 0);
        ck_assert(is_crowded(MPI_COMM_WORLD, "") == (test_rank != 0));
    }
    ck_assert_int_eq(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    setenv("MPI_LOCALNRANKS", "5000", 1);
    ck_assert(is_crowded(MPI_COMM_SELF, "") ==
              (CPU_COUNT(&allowed) >= sysconf(_SC_NPROCESSORS_ONLN)));
    forget_launcher();
    ck_assert_int_eq(sched_setaffinity(0, sizeof before, &before), 0);
}
END_TEST
#endif

int main(int argc, char **argv)
{
    test_add(ranks_are_set_against_the_cores_that_they_cover);
    test_add(launchers_tell_the_ranks_on_a_host);
    test_add(the_setting_forces_either);
#ifndef PX_WITHOUT_AFFINITY
    test_add(a_context_sees_how_its_ranks_are_bound);
#endif
    return test_main(argc, argv, "3");
}
