/* libgomp's plugin loads only if it finds these, and calls them only for kernels of its own. As
 * they read no argument, they need no true prototype. */
#include "api.h"

#define UNSUPPORTED(name)                                                                          \
    __attribute__((visibility("default"))) CUresult name(void)                                     \
    {                                                                                              \
        return CUDA_ERROR_NOT_SUPPORTED;                                                           \
    }

UNSUPPORTED(cuEventElapsedTime)
UNSUPPORTED(cuFuncGetAttribute)
UNSUPPORTED(cuLinkAddData)
UNSUPPORTED(cuLinkComplete)
UNSUPPORTED(cuLinkCreate)
UNSUPPORTED(cuLinkDestroy)
UNSUPPORTED(cuModuleGetGlobal_v2)
UNSUPPORTED(cuModuleLoad)
