#include "device/driver.h"

#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#ifdef __linux__
#include <link.h>
#endif

px_cuda_calls px_cuda;

const char px_kernel_ptx[] = ""
#ifdef PX_WITH_DEVICE
#include "device/kernel.ptx.inc"
#endif
    ;

static char obstacle[PX_SENTENCE_BYTES / 2];

static void load(void)
{
    void *library = dlopen(PX_CUDA_LIBRARY, RTLD_NOW);
    bool is_whole = library != NULL;
#define FIND(name, ...) is_whole = is_whole && (*(void **)&px_cuda.name = dlsym(library, #name));
    PX_CUDA_CALLS(FIND)
    if (!is_whole)
        snprintf(obstacle, sizeof obstacle, "no CUDA driver was found (%s)", dlerror());
}

const char *px_cuda_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (px_kernel_ptx[0] == '\0')
        return "this pexch was built without device fields";
    pthread_once(&once, load);
    return obstacle[0] != '\0' ? obstacle : NULL;
}

#ifdef __linux__
static int is_driver(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "/libcuda.so") != NULL;
}
#endif

/* Not by dlopen with RTLD_NOLOAD, which searches the disk. */
bool px_cuda_is_in_use(void)
{
#ifdef __linux__
    return dl_iterate_phdr(is_driver, NULL) && !px_cuda_load();
#else
    return false;
#endif
}

const char *px_cuda_name(px_cuda_result result)
{
    const char *name = NULL;
    return px_cuda.cuGetErrorName(result, &name) == 0 ? name : "an unknown CUDA error";
}

pexch_device_support pexch_query_device_support(void)
{
    const char *cause = px_cuda_load();
    const px_cuda_result result = cause ? 0 : px_cuda.cuInit(0);
    if (cause)
        px_refuse(__func__, PEXCH_ERR_DEVICE, "%s", cause);
    else if (result != 0)
        px_refuse(__func__, PEXCH_ERR_DEVICE, "the CUDA driver does not start (%s)",
                  px_cuda_name(result));
    else
        return PEXCH_DEVICE_READY;
    return px_kernel_ptx[0] == '\0' ? PEXCH_DEVICE_NOT_BUILT : PEXCH_DEVICE_NO_DRIVER;
}

px_cuda_result px_device_range_of(px_device_address address, px_device_range *range)
{
    *range = (px_device_range){0};
    unsigned type = 0;
    unsigned attributes[] = {
        PX_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, PX_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        PX_CU_POINTER_ATTRIBUTE_RANGE_SIZE,  PX_CU_POINTER_ATTRIBUTE_BUFFER_ID,
        PX_CU_POINTER_ATTRIBUTE_CONTEXT,     PX_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        PX_CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {
        &type,          &range->start,     &range->bytes, &range->id, (void *)&range->context,
        &range->device, &range->is_managed};
    const px_cuda_result result = px_cuda.cuPointerGetAttributes(
        sizeof attributes / sizeof *attributes, attributes, values, address);
    if (result != 0 || (type != PX_CU_MEMORYTYPE_DEVICE && !range->is_managed))
        *range = (px_device_range){0};
    /* An unknown address, or a driver that has not been started, is no failure. */
    return result == PX_CUDA_ERROR_INVALID_VALUE || result == PX_CUDA_ERROR_NOT_INITIALIZED
               ? 0
               : result;
}

/* MPICH and Open MPI both answer by this name. An MPI without it is taken at the user's word. */
bool px_mpi_refuses_device_memory(void)
{
    int (*query)(void) = NULL;
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && !query();
}
