/* The argument of the benchmark's kernels, as both the host and device_kernels.cu see it. */
#ifndef PX_TOOLS_DEVICE_BOX_H
#define PX_TOOLS_DEVICE_BOX_H

#include <stdint.h>

enum { PX_BOX_THREADS = 256 }; /* in a group */

/* Where a box of doubles lies on the device. Its rows are contiguous, and steps count doubles. */
typedef struct px_view {
    uint64_t address;
    uint64_t row_step, plane_step, field_step;
} px_view;

typedef struct px_box {
    px_view to, from;
    uint32_t length, n_rows, n_planes, n_fields; /* of to */
    uint32_t rim; /* this many entries around each plane of to are periodic images; from has none */
} px_box;

#endif
