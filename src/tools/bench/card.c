#include "tools/bench/card.h"

#include <dlfcn.h>
#include <string.h>

static const char kernels_ptx[] = ""
#ifdef PX_WITH_DEVICE
#include "tools/bench/device_kernels.ptx.inc"
#endif
    ;

static const char *name_of(const px_card *card, px_cuda_result result)
{
    const char *name = NULL;
    return card->cuda.cuGetErrorName(result, &name) == 0 ? name : "an unknown CUDA error";
}

void px_card_require(const px_card *card, const char *call, px_cuda_result result)
{
    if (result != 0)
        px_bench_abort("%s failed with %s", call, name_of(card, result));
}

static bool refuse(px_problem *problem, const char *cause)
{
    px_problem_set(problem, "cannot use a GPU: %s", cause);
    return false;
}

static bool take_device(px_card *card, int node_rank, px_problem *problem)
{
    if (kernels_ptx[0] == '\0')
        return refuse(problem, "this pexch-bench was built without device fields");
    if (pexch_query_device_support() != PEXCH_DEVICE_READY)
        return refuse(problem, pexch_last_error());
    if (!px_cuda_client_load(&card->cuda))
        return refuse(problem, dlerror());
    int n_devices = 0;
    if (card->cuda.cuDeviceGetCount(&n_devices) != 0 || n_devices == 0)
        return refuse(problem, "the CUDA driver finds none");

    card->device = node_rank % n_devices;
    card->most_sharers = node_rank / n_devices + 1;
    PX_CARD_CALL(card, cuDeviceGetName, card->name, sizeof card->name, card->device);
    /* A GPU in exclusive mode refuses its second rank here. */
    px_cuda_context context = NULL;
    px_cuda_result result = card->cuda.cuDevicePrimaryCtxRetain(&context, card->device);
    if (result != 0)
        return px_problem_set(problem, "cannot use GPU %d, %s: %s", card->device, card->name,
                              name_of(card, result));
    PX_CARD_CALL(card, cuCtxPushCurrent_v2, context);
    return true;
}

static void release_device(const px_card *card)
{
    px_cuda_context context = NULL;
    PX_CARD_CALL(card, cuCtxPopCurrent_v2, &context);
    PX_CARD_CALL(card, cuDevicePrimaryCtxRelease_v2, card->device);
}

static int rank_in_node(const px_bench *bench)
{
    MPI_Comm node = MPI_COMM_NULL;
    int rank = 0;
    MPI_Comm_split_type(bench->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_free(&node);
    return rank;
}

bool px_card_open(px_card *card, px_bench *bench)
{
    *card = (px_card){0};
    bool has_device = take_device(card, rank_in_node(bench), &bench->problem);
    if (!px_bench_all(bench, has_device)) {
        if (has_device)
            release_device(card);
        return false;
    }
    card->is_stand_in = !px_bench_all(bench, strstr(card->name, "stand-in") == NULL);
    px_bench_combine(bench, &card->most_sharers, 1, MPI_INT, MPI_MAX);

    PX_CARD_CALL(card, cuModuleLoadData, &card->module, kernels_ptx);
    PX_CARD_CALL(card, cuModuleGetFunction, &card->copy, card->module, "px_copy_box");
    PX_CARD_CALL(card, cuModuleGetFunction, &card->stamp, card->module, "px_stamp_box");
    PX_CARD_CALL(card, cuModuleGetFunction, &card->check, card->module, "px_check_box");
    PX_CARD_CALL(card, cuStreamCreate, &card->stream, PX_CU_STREAM_NON_BLOCKING);
    return true;
}

void px_card_close(px_card *card)
{
    PX_CARD_CALL(card, cuStreamDestroy_v2, card->stream);
    PX_CARD_CALL(card, cuModuleUnload, card->module);
    release_device(card);
}

px_device_address px_card_allocate(const px_card *card, size_t n_doubles)
{
    px_device_address address = 0;
    PX_CARD_CALL(card, cuMemAlloc_v2, &address, n_doubles * sizeof(double));
    return address;
}

void px_card_launch(const px_card *card, px_cuda_function kernel, px_box box, void *second,
                    void *third)
{
    unsigned n_groups = (box.length * box.n_rows + PX_BOX_THREADS - 1) / PX_BOX_THREADS;
    void *arguments[] = {&box, second, third};
    PX_CARD_CALL(card, cuLaunchKernel, kernel, n_groups, box.n_planes, box.n_fields, PX_BOX_THREADS,
                 1, 1, 0, card->stream, arguments, NULL);
}
