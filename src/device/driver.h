/* The CUDA driver, which is loaded at the first device field, and what it knows of an address. */
#ifndef PX_DEVICE_DRIVER_H
#define PX_DEVICE_DRIVER_H

#include "device/cuda.h"

#include <stdbool.h>

typedef struct px_cuda_calls {
    PX_CUDA_CALLS(PX_CUDA_MEMBER)
} px_cuda_calls;

/* Filled in by px_cuda_load. */
extern px_cuda_calls px_cuda;

/* The kernel; empty in a build without it. */
extern const char px_kernel_ptx[];

/* Returns NULL, or why device fields cannot be used. */
const char *px_cuda_load(void);

/* Whether px_cuda_load has succeeded, which is tried only if the program has loaded the driver. */
bool px_cuda_is_in_use(void);

const char *px_cuda_name(px_cuda_result result);

/* An allocation in device or managed memory. */
typedef struct px_device_range {
    px_device_address start;
    size_t bytes;
    unsigned long long id;   /* that no other allocation of the process ever has */
    px_cuda_context context; /* NULL for memory of a pool, which belongs to the device */
    int device;
    unsigned is_managed;
} px_device_range;

/* The range is zeroed if the address is in none. The driver must be loaded. */
px_cuda_result px_device_range_of(px_device_address address, px_device_range *range);

/* Whether MPI says that it cannot take device memory. MPI must have started. */
bool px_mpi_refuses_device_memory(void);

#endif
