#include "tools/common/cuda_client.h"

#include <dlfcn.h>

bool px_cuda_client_load(px_cuda_client *cuda)
{
    bool is_whole = (cuda->library = dlopen(PX_CUDA_LIBRARY, RTLD_NOW)) != NULL;
#define FIND(name, ...)                                                                            \
    is_whole = is_whole && (*(void **)&cuda->name = dlsym(cuda->library, #name));
    PX_CUDA_CLIENT_CALLS(FIND)
    return is_whole;
}
