/* Linked into pexch-bench, this changes what its own calls of the driver and of pexch do:
 *
 * - RIGGED_NAME is the name of every GPU.
 * - Ranks see two GPUs, but the last sees RIGGED_GPUS if that is set. Each prints the one that it
 *   takes, and gets the driver's first.
 * - RIGGED_UPLOAD=N changes one value in the expert's Nth upload, from 1.
 * - RIGGED_LAZY leaves the last field out of pexch's updates.
 */
#include "tools/common/cuda_client.h"

#include <pexch.h>

#include <stdio.h>
#include <stdlib.h>

static px_cuda_client real;

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
}

static px_cuda_result get_name(char *name, int length, int device)
{
    const char *rigged = getenv("RIGGED_NAME");
    (void)device;
    if (!rigged)
        return real.cuDeviceGetName(name, length, 0);
    snprintf(name, (size_t)length, "%s", rigged);
    return 0;
}

static px_cuda_result get_count(int *count)
{
    int rank = 0;
    int n_ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    long rigged = number_in("RIGGED_GPUS");
    *count = rigged >= 0 && rank == n_ranks - 1 ? (int)rigged : 2;
    return 0;
}

static px_cuda_result retain(px_cuda_context *context, int device)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "rank %d takes GPU %d\n", rank, device);
    return real.cuDevicePrimaryCtxRetain(context, 0);
}

static px_cuda_result release(int device)
{
    (void)device;
    return real.cuDevicePrimaryCtxRelease_v2(0);
}

static px_cuda_result upload(px_device_address to, const void *from, size_t bytes,
                             px_cuda_stream stream)
{
    static long n_calls;
    /* In a block of side 4 this is no edge, so it has no images and one thread alone finds it. */
    if (++n_calls == number_in("RIGGED_UPLOAD"))
        ((double *)from)[5]++;
    return real.cuMemcpyHtoDAsync_v2(to, from, bytes, stream);
}

bool __real_px_cuda_client_load(px_cuda_client *cuda);
bool __wrap_px_cuda_client_load(px_cuda_client *cuda)
{
    if (!__real_px_cuda_client_load(&real))
        return false;
    *cuda = real;
    cuda->cuDeviceGetName = get_name;
    cuda->cuDeviceGetCount = get_count;
    cuda->cuDevicePrimaryCtxRetain = retain;
    cuda->cuDevicePrimaryCtxRelease_v2 = release;
    cuda->cuMemcpyHtoDAsync_v2 = upload;
    return true;
}

__typeof__(pexch_plan_update) __real_pexch_plan_update;
pexch_status __wrap_pexch_plan_update(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                      pexch_request **request)
{
    if (getenv("RIGGED_LAZY"))
        n_fields--;
    return __real_pexch_plan_update(plan, fields, n_fields, request);
}
