#include "link/device_buffer.h"

#include "base/table.h"
#include "link/shared.h"

#include <unistd.h>

static bool is_idle(const px_device_buffer *self)
{
    const px_buffer *buffer = self->buffer;
    return buffer->holders == 1 && (!buffer->block || px_block_is_back(buffer->block));
}

/* The driver pins whole pages, and refuses one that is pinned already. The memory is pexch's own,
 * and not the driver's, so that a send which is still under way survives the end of the CUDA
 * context. */
static void pin(pexch_request *request, px_engine *engine, px_device_buffer *self)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    self->capacity = (self->capacity + page - 1) / page * page;
    px_buffer *buffer = self->buffer = self->memory == PX_PINNED
                                           ? px_buffer_new_private(engine, self->capacity + page)
                                           : px_shared_new_own(engine, self->capacity + page);
    if (buffer) {
        buffer->data += -(uintptr_t)buffer->data % page;
        memset(buffer->data, 0, self->capacity);
        self->address = px_gpu_pin(request, self->gpu, buffer->data, self->capacity);
    }
}

/* request may be NULL. */
static px_device_buffer *add(pexch_request *request, px_engine *engine, px_devices *devices,
                             px_device_buffer **list, px_device_buffer wanted)
{
    if (wanted.memory == PX_PINNED_SHARED && devices->refuses_shared)
        return NULL;
    px_device_buffer *self = px_pool_take(&engine->pool, sizeof *self);
    if (self && wanted.memory != PX_ON_DEVICE) {
        pin(request, engine, &wanted);
    } else if (self && (wanted.buffer = px_buffer_new_private(engine, 0))) {
        wanted.address = px_gpu_allocate(request, wanted.gpu, wanted.capacity);
        wanted.buffer->data = (unsigned char *)(uintptr_t)wanted.address;
    }
    if (self && wanted.address) {
        wanted.next = *list;
        *self = wanted;
        return *list = self;
    }
    if (request && !wanted.buffer)
        px_fail(request, PEXCH_ERR_MEMORY, "no memory for %zu bytes of device fields",
                wanted.capacity);
    devices->refuses_shared |= wanted.buffer && wanted.memory == PX_PINNED_SHARED;
    px_buffer_release(engine, wanted.buffer);
    px_pool_give(self);
    return NULL;
}

static void remove_first(px_engine *engine, px_device_buffer **list)
{
    px_device_buffer *self = *list;
    *list = self->next;
    if (self->memory == PX_ON_DEVICE)
        px_gpu_free(self->gpu, self->address);
    else
        px_gpu_unpin(self->gpu, self->buffer->data);
    px_buffer_release(engine, self->buffer);
    px_pool_give(self);
}

px_device_buffer *px_device_buffer_take(pexch_request *request, px_devices *devices,
                                        const px_gpu *gpu, px_device_buffer **list,
                                        px_memory memory, size_t bytes)
{
    for (px_device_buffer **at = list; *at;) {
        if ((*at)->memory != memory || !is_idle(*at))
            at = &(*at)->next;
        else if ((*at)->capacity < bytes)
            remove_first(request->engine, at);
        else
            return *at;
    }
    return add(memory == PX_PINNED_SHARED ? NULL : request, request->engine, devices, list,
               (px_device_buffer){.capacity = bytes, .memory = memory, .gpu = gpu});
}

void px_device_buffer_pair(px_engine *engine, px_devices *devices, px_device_buffer **list,
                           const px_device_buffer *one)
{
    for (const px_device_buffer *other = *list; other; other = other->next)
        if (other != one && other->memory == one->memory && other->capacity >= one->capacity)
            return;
    add(NULL, engine, devices, list,
        (px_device_buffer){.capacity = one->capacity, .memory = one->memory, .gpu = one->gpu});
}

/* Host memory lasts until its last holder lets go. Device memory must wait for that here. */
void px_device_buffers_free(px_engine *engine, px_devices *devices, px_device_buffer **list)
{
    if (!*list)
        return;
    LL_CONCAT(devices->leftovers, *list);
    *list = NULL;
    for (px_device_buffer **at = &devices->leftovers; *at;) {
        if ((*at)->memory == PX_ON_DEVICE && (!is_idle(*at) || engine->mpi_holds_memory))
            at = &(*at)->next;
        else
            remove_first(engine, at);
    }
}

void px_devices_close(px_engine *engine, px_devices *devices)
{
    while (devices->leftovers && !engine->mpi_holds_memory)
        remove_first(engine, &devices->leftovers);
    px_gpu_close_all(&devices->gpus);
}
