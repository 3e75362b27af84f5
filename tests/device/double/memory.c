/* Allocating, registering and releasing memory.
 *
 * Only cuMemFree of memory that is not pooled waits for queued work. No other release is documented
 * to, so work that still needs the memory faults when it runs. */
#include "driver.h"

#include <sys/mman.h>
#include <unistd.h>

static CUresult allocate_on_device(CUdeviceptr *address, size_t bytes, region_kind kind,
                                   CUcontext context)
{
    REQUIRE(address && bytes > 0);
    const region *r = region_create(kind, bytes, NULL, context);
    if (!r)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = r->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return allocate_on_device(address, bytes, DEVICE, current_context());
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate_on_device(address, bytes, MANAGED, current_context());
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    TRY(stream_resolve(&stream));
    return allocate_on_device(address, bytes, POOLED, stream->context);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    if (!address)
        return CUDA_SUCCESS;
    region *r = region_at(address);
    REQUIRE(r && r->address == address && !region_is_host(r));
    if (r->kind != POOLED)
        queue_finish_context(r->context);
    region_destroy(r);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT);
    if (available)
        *available = DEVICE_BYTES - regions_bytes_on(current_context()->device);
    if (total)
        *total = DEVICE_BYTES;
    return CUDA_SUCCESS;
}

/* With unified addressing such memory is portable and mapped, whatever the flags. */
static CUresult allocate_pinned(void **host, size_t bytes)
{
    REQUIRE(host && bytes > 0);
    const region *r = region_create(PINNED, bytes, NULL, current_context());
    if (!r)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *host = r->host;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **host, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return allocate_pinned(host, bytes);
}

CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    return allocate_pinned(host, bytes);
}

CUresult cuMemFreeHost(void *host)
{
    ENTER(NEEDS_CONTEXT);
    if (!host)
        return CUDA_SUCCESS;
    region *r = region_at_host(host);
    REQUIRE(r && r->host == host && r->kind == PINNED);
    region_destroy(r);
    return CUDA_SUCCESS;
}

/* msync does nothing here but fail on a hole. */
static bool is_mapped(void *host, size_t bytes)
{
    const size_t lead = (uintptr_t)host % (size_t)sysconf(_SC_PAGESIZE);
    return bytes <= DEVICE_BYTES && msync((char *)host - lead, lead + bytes, MS_ASYNC) == 0;
}

CUresult cuMemHostRegister_v2(void *host, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(host && bytes > 0 && is_mapped(host, bytes));
    REQUIRE(flags <= (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    if (regions_pin_any(host, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    REQUIRE(!region_at((uintptr_t)host));
    region *r = region_create(REGISTERED, bytes, host, current_context());
    if (!r)
        return CUDA_ERROR_OUT_OF_MEMORY;
    r->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *host)
{
    ENTER(NEEDS_CONTEXT);
    region *r = region_at_host(host);
    if (!r || !region_serves(r, current_context()))
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    REQUIRE(r->host == host && r->kind == REGISTERED);
    region_destroy(r);
    return CUDA_SUCCESS;
}
