/* Loading modules, and queueing launches of their kernels. */
#include "ptx.h"

#include <stdlib.h>
#include <string.h>

struct CUmod_st {
    CUmodule next;
    CUcontext context;
    CUfunction kernels;
    bool is_unloaded;
};

static CUmodule modules;

static void free_code(CUmodule module)
{
    for (CUfunction k = module->kernels; k; k = k->next) {
        free(k->parameters);
        free(k->code);
        free(k->slots);
    }
    module->is_unloaded = true;
}

static void unload(CUmodule module)
{
    if (queue_needs(module))
        fault("a queued launch needs the module");
    free_code(module);
    totals.live--;
}

void modules_release(CUcontext context)
{
    for (CUmodule m = modules; m; m = m->next)
        if (m->context == context && !m->is_unloaded)
            unload(m);
}

static CUresult check_module(CUmodule module)
{
    CUmodule known = modules;
    while (known && known != module)
        known = known->next;
    if (!known)
        return CUDA_ERROR_INVALID_HANDLE;
    if (known->is_unloaded)
        fault("use of an unloaded module, or of one of a destroyed context");
    return known->context == current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUmodule module_of(CUfunction function)
{
    for (CUmodule m = modules; m; m = m->next)
        for (CUfunction k = m->kernels; k; k = k->next)
            if (k == function)
                return m;
    return NULL;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(module && image);
    CUmodule loaded = allocate(sizeof *loaded);
    *loaded = (struct CUmod_st){.next = modules, .context = current_context()};
    modules = loaded;
    if (!parse_module(image, &loaded->kernels)) {
        free_code(loaded);
        return CUDA_ERROR_INVALID_PTX;
    }
    count_allocation();
    *module = loaded;
    return CUDA_SUCCESS;
}

/* A driver that loads lazily takes the kernel's memory only now, so this may fail too. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(function && name);
    TRY(check_module(module));
    for (CUfunction k = module->kernels; k; k = k->next) {
        if (strcmp(k->name, name) == 0) {
            *function = k;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_module(module));
    unload(module);
    return CUDA_SUCCESS;
}

static bool is_within(unsigned value, unsigned limit)
{
    return value >= 1 && value <= limit;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    CUmodule module = module_of(function);
    TRY(check_module(module));
    TRY(stream_resolve(&stream));
    if (stream->context != current_context())
        return CUDA_ERROR_INVALID_HANDLE;
    if (extra)
        return CUDA_ERROR_NOT_SUPPORTED;
    const unsigned threads = block_x * block_y * block_z;
    REQUIRE(is_within(grid_x, INT32_MAX) && is_within(grid_y, 65535) && is_within(grid_z, 65535));
    REQUIRE(is_within(block_x, 1024) && is_within(block_y, 1024) && is_within(block_z, 64));
    REQUIRE(threads <= 1024 && threads <= function->max_threads && shared_bytes <= 48 * 1024);
    REQUIRE(parameters || function->n_parameters == 0);

    launch *run = allocate(sizeof *run + function->parameter_bytes);
    *run = (launch){{.run = run_launch, .module = module},
                    function,
                    {grid_x, grid_y, grid_z},
                    {block_x, block_y, block_z}};
    for (size_t i = 0; i < function->n_parameters; i++)
        memcpy(run->parameters + function->parameters[i].offset, parameters[i],
               function->parameters[i].bytes);
    queue_add(&run->base, stream);
    totals.launches++;
    return CUDA_SUCCESS;
}
