/* Questions about an address. */
#include "driver.h"

#include <string.h>

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const region *r = region_at_host(host);
    REQUIRE(address && flags == 0 && r && region_is_mapped(r, current_context()));
    *address = r->address + (size_t)((char *)host - r->host);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const region *r = region_at(address);
    if (!r)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = r->address;
    if (bytes)
        *bytes = r->bytes;
    return CUDA_SUCCESS;
}

#define ANSWER(type, answer) (memcpy(value, &(type){answer}, sizeof(type)), CUDA_SUCCESS)

/* What the driver gives as the device of an address that it does not know. */
enum { NO_ORDINAL = -2 };

static CUresult describe(void *value, CUpointer_attribute attribute, const region *r,
                         CUdeviceptr address)
{
    static const region unknown = {.device = NO_ORDINAL};
    const unsigned type = !r ? 0 : region_is_host(r) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    if (!r) {
        r = &unknown;
        address = 0;
    }
    const CUdeviceptr start = address - r->address < r->bytes ? r->address : (uintptr_t)r->host;
    const bool host_reaches = region_is_host(r) || r->kind == MANAGED;
    REQUIRE(value);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER(void *, r->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER(unsigned, type);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER(CUdeviceptr, r->address + (address - start));
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER(void *, host_reaches ? r->host + (address - start) : NULL);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return ANSWER(unsigned long long, r->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER(unsigned, r->kind == MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER(int, r->device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER(CUdeviceptr, start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER(size_t, r->bytes);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    const region *r = region_at_either(address);
    REQUIRE(r);
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || region_is_host(r) ||
            r->kind == MANAGED);
    return describe(value, attribute, r, address);
}

/* Unlike the call above, this succeeds on an unknown address. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(count > 0 && attributes && values);
    const region *r = region_at_either(address);
    for (unsigned i = 0; i < count; i++)
        TRY(describe(values[i], attributes[i], r, address));
    return CUDA_SUCCESS;
}
