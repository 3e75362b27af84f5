/* Buffers that a kernel can reach. They are slow to make, so their user keeps them in lists, each
 * for one purpose, and takes one again once MPI and the node's other ranks have let go of it. */
#ifndef PX_LINK_DEVICE_BUFFER_H
#define PX_LINK_DEVICE_BUFFER_H

#include "device/gpu.h"
#include "link/buffer.h"

typedef enum px_memory {
    PX_PINNED,
    PX_PINNED_SHARED, /* a block of this rank's arena */
    PX_ON_DEVICE      /* the host must not touch its data */
} px_memory;

typedef struct px_device_buffer {
    px_buffer *buffer; /* which it holds */
    px_device_address address;
    size_t capacity;
    px_memory memory;
    const px_gpu *gpu;
    struct px_device_buffer *next;
} px_device_buffer;

/* What the plans of a context share. */
typedef struct px_devices {
    px_gpu *gpus;
    px_device_buffer *leftovers; /* that MPI was still sending from when their list ended */
    bool refuses_shared;         /* the driver would not pin shared memory */
} px_devices;

/* One of the list that nobody else holds, which is made if need be. If NULL, the request has
 * failed, unless the memory is shared. */
px_device_buffer *px_device_buffer_take(pexch_request *request, px_devices *devices,
                                        const px_gpu *gpu, px_device_buffer **list,
                                        px_memory memory, size_t bytes);

/* Adds one if the list has only a single one of that memory and size. It may fail, silently. */
void px_device_buffer_pair(px_engine *engine, px_devices *devices, px_device_buffer **list,
                           const px_device_buffer *one);

void px_device_buffers_free(px_engine *engine, px_devices *devices, px_device_buffer **list);

void px_devices_close(px_engine *engine, px_devices *devices);

#endif
