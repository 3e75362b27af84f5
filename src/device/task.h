/* What the host tells the kernel. A task is one copy of one field, or all of a field's copies that
 * depend on each other. Each thread of a launch has one value of one task.
 *
 * A schedule's tasks lie in one image, which is uploaded once, and point into it by offset. They
 * name memory by its index in a table of addresses, so fields and messages may move without an
 * upload. */
#ifndef PX_DEVICE_TASK_H
#define PX_DEVICE_TASK_H

#include <stdint.h>

/* A group is what CUDA calls a block of threads. */
enum { PX_THREADS_PER_GROUP = 256, PX_TASK_AXES = 8 };

/* As px_action and pexch_op, whose headers need MPI's. */
enum { PX_TASK_ASSIGN, PX_TASK_COMBINE, PX_TASK_PREPEND, PX_TASK_FOLD, PX_TASK_NEGATE };
enum { PX_TASK_SUM, PX_TASK_MIN, PX_TASK_MAX, PX_TASK_PROD, PX_TASK_LAND, PX_TASK_LOR };

enum { PX_UNSIGNED, PX_SIGNED, PX_REAL };

typedef struct px_task_values {
    uint32_t bytes; /* 1, 4 or 8 */
    uint32_t kind, op;
    uint32_t is_invalid_negative; /* the sign of the NaN that the host makes, as of 0 * infinity */
} px_task_values;

/* Where one field's share of an array starts. */
typedef struct px_task_array {
    uint64_t base; /* in the table of addresses */
    uint64_t offset, plane_step;
} px_task_array;

typedef struct px_task_axis {
    uint64_t count, to_step, from_step;
} px_task_axis;

/* What happens to one entry. Offsets are in bytes. */
typedef struct px_operation {
    uint64_t to_offset, from_offset;
    uint32_t to_array, from_array;
    uint32_t action, is_last; /* of its chain */
} px_operation;

/* One end of a copy. */
typedef struct px_task_end {
    px_task_array array;
    uint64_t indices; /* along the first axis; or 0 */
    uint64_t width;   /* the indices for each fold; else 1 */
    uint64_t is_wide; /* they have 64 bits */
} px_task_end;

typedef struct px_task {
    uint64_t first_thread;
    px_task_values values;
    uint64_t n_values; /* in a row; threads count through them, the axes and then the planes */
    uint32_t n_axes, action;
    /* Of chains, which are the only axis: the operations, the first of each chain, and the arrays.
     * For a single copy they are 0. */
    uint64_t operations, chain_starts, arrays;
    px_task_end to, from;
    px_task_axis axes[PX_TASK_AXES];
} px_task;

typedef struct px_launch {
    uint64_t n_threads, tasks;
    uint64_t first_tasks; /* for each group of threads and one more: the task of its first thread */
} px_launch;

#endif
