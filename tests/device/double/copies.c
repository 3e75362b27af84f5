/* cuMemcpy in all its forms. A copy without Async is work in the legacy stream, and blocks only as
 * far as NVIDIA's "API synchronization behavior" promises:
 *
 *     pageable host to device   waits for earlier work, takes the data, and delivers it later
 *     device to device          does not wait
 *     any other                 returns when the data has arrived
 *
 * A copy with Async never waits, and reads even pageable memory only when it runs. */
#include "driver.h"

#include <string.h>

typedef enum { ON_HOST, ON_DEVICE, ANYWHERE } side;

typedef struct end {
    CUdeviceptr address;
    /* The region at the time of the call, or 0 for pageable memory. */
    uint64_t id;
    bool is_device;
} end;

typedef struct copy {
    work base;
    end to, from;
    size_t bytes;
    char staged[];
} copy;

static CUresult find_end(end *found, CUdeviceptr address, size_t bytes, side expected)
{
    const region *r = expected == ON_DEVICE ? region_at(address) : region_at_either(address);
    *found = (end){address, r ? r->id : 0, r && (r->kind == DEVICE || r->kind == POOLED)};
    REQUIRE(address && (r ? region_holds(r, address, bytes) : expected != ON_DEVICE));
    REQUIRE(expected != ON_HOST || !found->is_device);
    return CUDA_SUCCESS;
}

static char *storage_of(const end *e, size_t bytes)
{
    if (e->id == 0)
        return (char *)(uintptr_t)e->address;
    region *r = region_at_either(e->address);
    if (!r || r->id != e->id)
        fault("a queued copy needs memory at %#llx that was freed or unregistered", e->address);
    return region_storage(r, e->address, bytes);
}

static void run_copy(work *self)
{
    const copy *c = (const copy *)self;
    char *to = storage_of(&c->to, c->bytes);
    const char *from = storage_of(&c->from, c->bytes);
    if ((uintptr_t)to - (uintptr_t)from < c->bytes || (uintptr_t)from - (uintptr_t)to < c->bytes)
        fault("a copy of %zu bytes overlaps itself", c->bytes);
    memcpy(to, from, c->bytes);
}

static CUresult submit(CUdeviceptr to, side to_side, CUdeviceptr from, side from_side, size_t bytes,
                       CUstream stream, bool is_async)
{
    TRY(stream_resolve(&stream));
    totals.copies++;
    if (bytes == 0)
        return CUDA_SUCCESS;
    end target, source;
    TRY(find_end(&target, to, bytes, to_side));
    TRY(find_end(&source, from, bytes, from_side));

    const bool is_staged = !is_async && target.is_device && source.id == 0;
    copy *c = resize(NULL, sizeof *c + (is_staged ? bytes : 0));
    *c = (copy){{.run = run_copy}, target, source, bytes};
    if (is_staged) {
        queue_add(allocate(sizeof(work)), stream);
        queue_finish(queue_last_of(stream));
        c->from.address = (uintptr_t)memcpy(c->staged, storage_of(&source, bytes), bytes);
    }
    queue_add(&c->base, stream);
    if (!is_async && !is_staged && !(target.is_device && source.is_device))
        queue_finish(&c->base);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit(to, ANYWHERE, from, ANYWHERE, bytes, NULL, false);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit(to, ON_DEVICE, (uintptr_t)from, ON_HOST, bytes, NULL, false);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit((uintptr_t)to, ON_HOST, from, ON_DEVICE, bytes, NULL, false);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit(to, ON_DEVICE, from, ON_DEVICE, bytes, NULL, false);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit(to, ON_DEVICE, (uintptr_t)from, ON_HOST, bytes, stream, true);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit((uintptr_t)to, ON_HOST, from, ON_DEVICE, bytes, stream, true);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    return submit(to, ON_DEVICE, from, ON_DEVICE, bytes, stream, true);
}
