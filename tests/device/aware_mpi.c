/* PEXCH_GPU_AWARE_MPI. Through MPI's profiling interface, this file makes any MPI one that takes
 * the stand-in's device memory. */
#include "ring.h"
#include "suite.h"

#include <dlfcn.h>

static bool is_pretending;
static size_t device_bytes[2]; /* received and sent */

/* Only a real driver's memory can be left to the real MPI. */
int MPIX_Query_cuda_support(void)
{
    int (*query)(void) = NULL;
    *(void **)&query = dlsym(RTLD_NEXT, "MPIX_Query_cuda_support");
    return gpu_is_stand_in() ? is_pretending : query && query();
}

/* Otherwise MPI gets the address as it is, and faults on it. */
static void *reach(const void *data, int bytes, bool sends)
{
    void *backing = is_pretending && bytes > 0 ? driver.backing(data, (size_t)bytes) : NULL;
    device_bytes[sends] += backing ? (size_t)bytes : 0;
    return backing ? backing : (void *)data;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Irecv(reach(buf, count, false), count, datatype, source, tag, comm, request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Isend(reach(buf, count, true), count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return PMPI_Issend(reach(buf, count, true), count, datatype, dest, tag, comm, request);
}

START_TEST(it_is_refused_if_mpi_says_no)
{
    pexch_context *context;
    if (!MPIX_Query_cuda_support())
        ASSERT_ERROR(test_create_politely(test_rank == 0 ? "gpu_aware_mpi=on" : "", &context),
                     PEXCH_ERR_CONFIG, "PEXCH_GPU_AWARE_MPI", "cannot take");
}
END_TEST

START_TEST(mpi_gets_device_memory_only_if_asked)
{
    enum { COUNT = 500 };
    const bool is_on = _i % 2;
    is_pretending = true;
    const uint64_t live = gpu_counts().live;
    pexch_context *context =
        test_context("gpu_aware_mpi=%s,shm=%s", is_on ? "on" : "off", _i / 2 ? "off" : "auto");
    pexch_plan *plan = ring_plan(context, COUNT);
    const pexch_field field = ring_field(ON_DEVICE, COUNT);
    for (int round = 0; round < 4; round++) {
        device_bytes[0] = device_bytes[1] = 0;
        const uint64_t allocations = gpu_counts().allocations;
        ring_fill(field, round);
        ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
        ASSERT(round < 2 || gpu_counts().allocations == allocations, "run %d has allocated", round);
        ck_assert_uint_eq(ring_count_wrong(field, round), 0);
        for (int sends = 0; sends < 2; sends++)
            ck_assert_uint_eq(device_bytes[sends],
                              is_on && test_size > 1 ? COUNT * sizeof(double) : 0);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ring_field_free(field);
    ck_assert_uint_eq(gpu_counts().live, live);
    is_pretending = false;
}
END_TEST

START_TEST(results_are_the_hosts_bits)
{
    is_pretending = gpu_is_stand_in();
    if (!MPIX_Query_cuda_support())
        return;
    static const char *const options[] = {"shm=auto", "shm=off,max_comms_size=400",
                                          "max_in_flight=8k"};
    pexch_context *context = test_context("gpu_aware_mpi=on,%s", options[_i]);
    for (int round = 0; round < 2 * N_PLAN_KINDS; round++)
        if (_i < 2 || round % N_PLAN_KINDS == TRANSPOSE)
            compare_with_host(context, (plan_kind)(round % N_PLAN_KINDS),
                              _i < 2 ? 150 : 6000 / (size_t)test_size,
                              test_seed((uint64_t)_i, (uint64_t)round, 3), round < N_PLAN_KINDS);
    pexch_context_destroy(context);
    is_pretending = false;
}
END_TEST

void add_aware_mpi_tests(bool has_stand_in)
{
    test_add(it_is_refused_if_mpi_says_no);
    if (has_stand_in)
        test_add_loop(mpi_gets_device_memory_only_if_asked, 4);
    test_add_loop(results_are_the_hosts_bits, 3);
}
