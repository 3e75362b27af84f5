/* A rank's GPU, with the benchmark's kernels and the one stream that all its work goes on. */
#ifndef PX_TOOLS_CARD_H
#define PX_TOOLS_CARD_H

#include "tools/bench/bench.h"
#include "tools/bench/device_box.h"
#include "tools/common/cuda_client.h"

typedef struct px_card {
    px_cuda_client cuda;
    int device;
    char name[256];
    bool is_stand_in; /* on any rank */
    int most_sharers; /* ranks on one GPU, anywhere in the job */
    px_cuda_module module;
    px_cuda_function copy, stamp, check;
    px_cuda_stream stream;
} px_card;

/* Collective. The ranks of a node take its GPUs in turn. If any rank gets none, returns false on
 * all, with the problem set on those. */
bool px_card_open(px_card *card, px_bench *bench);
void px_card_close(px_card *card);

/* Calls the driver, and ends the job if that fails. */
#define PX_CARD_CALL(card, call, ...) px_card_require(card, #call, (card)->cuda.call(__VA_ARGS__))
void px_card_require(const px_card *card, const char *call, px_cuda_result result);

px_device_address px_card_allocate(const px_card *card, size_t n_doubles);

/* Puts a kernel on the stream. second and third point to its arguments after the box, if any. */
void px_card_launch(const px_card *card, px_cuda_function kernel, px_box box, void *second,
                    void *third);

/* The view that starts at this entry of another. */
static inline px_view px_view_at(px_view view, size_t column, size_t row, size_t plane)
{
    view.address += (column + row * view.row_step + plane * view.plane_step) * sizeof(double);
    return view;
}

#endif
