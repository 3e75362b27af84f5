/* A stand-in for NVIDIA's driver, for tests on machines without a GPU.
 *
 * Where the documentation allows several behaviours, it takes the least helpful one. An error that
 * the driver documents is returned. What a GPU would hide, or leave undefined, is a fault: one line
 * on stderr, and the process ends.
 *
 * One lock covers every call. Handles are never freed, so that a stale one can be recognised. */
#ifndef DOUBLE_DRIVER_H
#define DOUBLE_DRIVER_H

#include "api.h"
#include "double.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { N_DEVICES = 2 };
#define DEVICE_BYTES ((size_t)80 << 30)

/* ---- calls.c ---- */

extern double_counts totals;

/* Set while the user's stream callback runs, under the lock. */
extern _Thread_local bool in_callback;

enum {
    NEEDS_NOTHING = 0,
    NEEDS_INIT = 1,
    NEEDS_CONTEXT = 2 | NEEDS_INIT,
    /* Takes resources, launches or copies: double_fail(NULL, ...) counts it. */
    MAY_FAIL = 4,
    /* It asks for its planted error itself, after it has waited. */
    WAITS = 8
};

typedef struct call {
    CUresult result;
    bool has_lock;
} call;

call call_begin(const char *name, unsigned needs);
void call_end(const call *ending);

/* Opens an exported function, which then holds the lock until it returns. */
#define ENTER(needs)                                                                               \
    __attribute__((cleanup(call_end))) const call this_call = call_begin(__func__, needs);         \
    if (this_call.result != CUDA_SUCCESS)                                                          \
    return this_call.result

#define REQUIRE(condition)                                                                         \
    if (!(condition))                                                                              \
    return CUDA_ERROR_INVALID_VALUE

#define TRY(expression)                                                                            \
    do {                                                                                           \
        const CUresult tried = (expression);                                                       \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

/* Counts a wait that has ended, and gives its result. */
CUresult call_waited(void);

void count_allocation(void);

/* Prints a line with the name of the current call. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For the stand-in's own records, whose lack is a fault. New memory is zeroed; added is not. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));
void *resize(void *memory, size_t bytes) __attribute__((returns_nonnull));

/* ---- devices.c ---- */

CUresult check_device(CUdevice device);

/* ---- contexts.c ---- */

struct CUctx_st {
    CUcontext next;
    CUdevice device;
    bool is_primary, is_active;
    int retained;
};

/* The top of this thread's stack, or NULL. */
CUcontext current_context(void);

/* ---- streams.c ---- */

typedef enum { STREAM_LEGACY, STREAM_PER_THREAD, STREAM_BLOCKING, STREAM_NON_BLOCKING } stream_kind;

struct CUstream_st {
    CUstream next;
    CUcontext context;
    stream_kind kind;
    /* Which thread a per-thread stream belongs to. */
    uint64_t thread;
    bool is_destroyed;
};

/* Replaces a default stream's handle by that stream of the current context, and checks others. */
CUresult stream_resolve(CUstream *stream);
void streams_release(CUcontext context);

/* ---- events.c ---- */

void events_release(CUcontext context);

/* ---- queue.c ---- */

/* The first member of a larger block from allocate(), which the queue frees. */
typedef struct work {
    struct work *older, *newer;
    /* The work for whose sake this is being run. */
    struct work *waiter;
    CUstream stream;
    /* Work is numbered from 1, in the order of queueing. */
    uint64_t number;
    /* The number of work in any stream that must run first, or 0. */
    uint64_t awaited;
    CUmodule module;
    int polls;
    /* NULL for a mere marker. */
    void (*run)(struct work *self);
} work;

void queue_add(work *added, CUstream stream);
uint64_t queue_last_number(void);

/* These find work that has not run, or give NULL. */
work *queue_numbered(uint64_t number);
work *queue_last_of(CUstream stream);
bool queue_needs(CUmodule module);

/* Runs the work, if any, and only what must come before it. */
void queue_finish(work *goal);
void queue_finish_context(CUcontext context);

/* CUDA_ERROR_NOT_READY at first, but polling ends. */
CUresult queue_poll(work *goal);

/* ---- regions.c ---- */

typedef enum { DEVICE, POOLED, MANAGED, PINNED, REGISTERED } region_kind;

typedef struct region {
    region_kind kind;
    /* Where kernels see it, and where its bytes are. */
    CUdeviceptr address;
    char *host;
    size_t bytes;
    /* NULL for pooled memory. */
    CUcontext context;
    CUdevice device;
    /* Those of cuMemHostRegister. */
    unsigned flags;
    uint64_t id;
    /* Work up to this number was queued before the region existed. */
    uint64_t born;
    void *mapping;
    size_t mapping_bytes;
    /* A bit for each piece that holds its garbage already, or NULL if none waits for it. */
    unsigned char *filled;
} region;

/* host is NULL unless it is registered. NULL if memory is short. */
region *region_create(region_kind kind, size_t bytes, void *host, CUcontext context);
void region_destroy(region *gone);
void regions_release(CUcontext context);
size_t regions_bytes_on(CUdevice device);

/* By the address that kernels use, by the one that the host uses, and by either. */
region *region_at(CUdeviceptr address);
region *region_at_host(const void *host);
region *region_at_either(CUdeviceptr address);

/* Whether any page of the range is pinned. */
bool regions_pin_any(const void *host, size_t bytes);

bool region_is_host(const region *r);

/* Whether the context knows the region, and whether its kernels may use it too. */
bool region_serves(const region *r, CUcontext context);
bool region_is_mapped(const region *r, CUcontext context);

/* Whether the range, which starts inside the region, ends inside it. */
bool region_holds(const region *r, CUdeviceptr address, size_t bytes);

/* The storage of a range that the region holds. */
char *region_storage(region *r, CUdeviceptr address, size_t bytes);

void fill_with_garbage(void *memory, size_t bytes);

/* ---- modules.c ---- */

void modules_release(CUcontext context);

#endif
