/* Tests of the stand-in itself. They need no MPI, and Check gives each a process of its own. */
#ifndef DOUBLE_SUITE_H
#define DOUBLE_SUITE_H

#include "device/double/api.h"
#include "device/double/double.h"

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GIVES(call, result) ck_assert_int_eq(call, result)
#define OK(call) GIVES(call, CUDA_SUCCESS)

/* Starts the driver, and makes the primary context of device 0 current. */
CUcontext start(void);

/* Loads a kernel with this body, in which %to and %from hold its two parameters and %i the thread's
 * index along x in the grid. %p<4>, %h<4>, %r<8> and %d<8> are free: predicates, and 16, 32 and 64
 * bits. */
CUresult try_kernel(const char *body, CUmodule *module);
CUfunction kernel(const char *body);

/* A body that copies 32-bit word %i. */
extern const char copy_words[];

CUresult try_launch(CUfunction function, unsigned threads, CUstream stream, CUdeviceptr to,
                    CUdeviceptr from);
#define launch(...) OK(try_launch(__VA_ARGS__))

/* Device memory, which holds the data on return unless that is NULL. */
CUdeviceptr on_device(const void *data, size_t bytes);
CUstream new_stream(unsigned flags);

/* Zeroed pages that last as long as the test. */
char *host_pages(size_t bytes);

void add_faults(TCase *tests);
void add_rules(TCase *tests);
void add_kernels(TCase *tests);
void add_arithmetic(TCase *tests);

#endif
