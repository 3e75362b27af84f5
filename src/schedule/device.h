/* A run's dealings with a GPU: a launch for each step, and the memory that its messages lie in.
 *
 * Why it is correct: with a stream, a run may end while its unpacking still reads those messages.
 * So the next run first packs and waits for the stream, and only then may the host or MPI write to
 * any of that memory. The exception is a step's table of addresses, which is changed only once its
 * last launch has been waited for. Memory that is freed waits for all work. */
#ifndef PX_SCHEDULE_DEVICE_H
#define PX_SCHEDULE_DEVICE_H

#include "link/device_buffer.h"
#include "schedule/run_state.h"

/* A plan's. It starts zeroed. */
typedef struct px_device_state {
    px_devices *devices;
    const px_gpu *gpu;     /* of the latest device fields */
    px_cuda_stream stream; /* NULL if it has none, and then the default stream is used */
    unsigned pending;      /* a bit for each step whose launch has not been waited for */
    px_cuda_event event;   /* behind those launches, between calls */
    px_device_buffer *addresses[PX_STEP_COUNT], *scratch[2];
    px_device_buffer *(*messages)[2]; /* by neighbour and direction */
    size_t n_neighbors;
} px_device_state;

/* Before a run with arrays in that CUDA context. If false, the request has failed. */
bool px_device_choose(px_run *run, px_devices *devices, px_cuda_context context);

void px_device_clear(px_device_state *state, px_engine *engine);

/* Where a message that goes over MPI is to lie. */
px_memory px_device_mpi_memory(const px_run *run);

/* A hold on a buffer for a message, or NULL as from px_device_buffer_take. */
px_buffer *px_device_take(px_run *run, const px_neighbor *neighbor, px_direction direction,
                          px_memory memory, size_t bytes);

/* Carries out the step for the device fields, or fails the run. Packing must come before anything
 * is sent or received, and has finished when this returns, if anything is to be. */
void px_device_copy(px_run *run, px_step step);

/* For a started run, before its call returns. */
void px_device_suspend(px_run *run);

/* For a run that has all its messages, before it writes. If false, it has failed. */
bool px_device_resume(px_run *run);

/* Whatever the run's outcome. */
void px_device_finish(px_run *run);

#endif
