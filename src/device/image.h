/* Turns the host's copies into the kernel's tasks. For each launch: translate a list of copies, add
 * each field that it is for, do the same for the other lists, and end the launch. */
#ifndef PX_DEVICE_IMAGE_H
#define PX_DEVICE_IMAGE_H

#include "copy/copy.h"
#include "device/task.h"

/* What a thread moves, and so how the type must be aligned. A long double is only copied, as
 * words. */
static inline size_t px_device_value_bytes(pexch_type type)
{
    const size_t bytes = px_type_size(type);
    return bytes >= sizeof(uint64_t)   ? sizeof(uint64_t)
           : bytes == sizeof(uint32_t) ? sizeof(uint32_t)
                                       : 1;
}

typedef struct px_bytes {
    unsigned char *data;
    size_t size, capacity;
} px_bytes;

/* It starts zeroed. */
typedef struct px_image {
    px_bytes bytes;   /* to upload */
    px_bytes unbound; /* the latest translation's tasks, which still name their arrays by number */
    px_bytes tasks;   /* of the open launch */
    uint64_t n_threads;
    bool lacks_memory; /* an allocation has failed, and the image is incomplete */
} px_image;

/* are_independent says that no entry that is written is in two places of the copies, other than
 * within one fold. may_tile suits copies within device memory: host memory wants the longest
 * runs. */
void px_image_translate(px_image *image, px_copies copies, size_t entry_bytes, bool are_independent,
                        bool may_tile);

/* arrays are those that the copies name by number. */
void px_image_add_field(px_image *image, const px_task_array *arrays, size_t n_arrays,
                        size_t n_planes);

px_launch px_image_end_launch(px_image *image);

void px_image_free(px_image *image);

#endif
