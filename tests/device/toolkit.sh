#!/bin/sh
# What pexch builds without NVIDIA's toolkit agrees with it, and the CUDA example compiles.
. "${top_srcdir:?}/tests/device/nvcc.sh"

ptxas --help >help
n_known=0
for architecture in sm_75 sm_80 sm_86 sm_89 sm_90 sm_100; do
    grep -q "'$architecture'" help || continue
    n_known=$((n_known + 1))
    for name in src/device/kernel.ptx src/tools/bench/device_kernels.ptx; do
        # A tarball has the PTX among its sources.
        ptx=${top_builddir:?}/$name
        [ -f "$ptx" ] || ptx=$top_srcdir/$name
        echo "== $name for $architecture"
        ptxas --warning-as-error -arch $architecture "$ptx" -o kernel.cubin
    done
done
[ $n_known -gt 0 ] || fail "ptxas knows none of the architectures"

cat >declarations.c <<'END'
#include "tools/common/cuda_client.h"
#include <cuda.h>

#define TEXT(name) #name
/* Where cuda.h renames a call to its _v2, dlsym would find the older one under the plain name. */
#define CHECK_CALL(name, ...) \
    _Static_assert(sizeof #name == sizeof TEXT(name), #name " is renamed"); \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), px_cuda_result(__VA_ARGS__)), \
                   #name " has another type");
#define CHECK_CONSTANT(name, value) _Static_assert(name == (value), #name " has another value");

PX_CUDA_CLIENT_CALLS(CHECK_CALL)
PX_CUDA_CONSTANTS(CHECK_CONSTANT)
PX_CUDA_CLIENT_CONSTANTS(CHECK_CONSTANT)
_Static_assert(CUDA_SUCCESS == 0, "success is not 0");
END
echo "== the driver's declarations"
nvcc -c -I"$top_srcdir/src" declarations.c

cat declarations.c - >wrong.c <<'END'
CHECK_CALL(cuMemAlloc_v2, px_device_address *, unsigned)
CHECK_CALL(cuMemFree, px_device_address)
CHECK_CONSTANT(CU_STREAM_NON_BLOCKING, 2)
END
! nvcc -c -I"$top_srcdir/src" wrong.c 2>complaints || fail "wrong declarations compile"
for complaint in 'cuMemAlloc_v2 has another type' 'cuMemFree is renamed' \
    'CU_STREAM_NON_BLOCKING has another value'; do
    grep -qF "$complaint" complaints || fail "the compiler does not say that $complaint"
done

echo "== the example"
build_example
