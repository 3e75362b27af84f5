#!/bin/sh
# The stand-in's prototypes and constants agree with cuda.h. Skipped without the CUDA toolkit.
set -e

toolkit=${CUDA_HOME:-/usr/local/cuda}
if [ ! -f "$toolkit/include/cuda.h" ] && nvcc=$(command -v nvcc); then
    toolkit=$(dirname "$nvcc")/..
fi
if [ ! -f "$toolkit/include/cuda.h" ]; then
    echo "There is no cuda.h."
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
api=${abs_top_srcdir:?}/tests/device/double/api.h

# agrees HEADER: C forbids a second declaration with another type. Each call is named before that,
# so that cuda.h must have declared it.
agrees() {
    cat >"$work/compare.c" <<END
/* Without this, newer toolkits hide the older versions of a call. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
$(sed -n 's/^CUresult \(cu[A-Za-z0-9_]*\)(.*/typedef __typeof__(\1) declared_\1;/p' "$1")
#include "$1"
#define SAME(name, value) _Static_assert((name) == (value), #name);
API_RESULTS(SAME)
API_CONSTANTS(SAME)
int main(void)
{
    return CU_STREAM_LEGACY != (CUstream)API_LEGACY_STREAM ||
           CU_STREAM_PER_THREAD != (CUstream)API_PER_THREAD_STREAM;
}
END
    ${MPICC:?} -std=c11 -I"$toolkit/include" -o "$work/compare" "$work/compare.c" && "$work/compare"
}

agrees "$api"

for change in 's/cuInit(unsigned/cuInit(int/' 's/cuMemFreeHost/cuMemFreeGuest/' \
    's/NOT_READY, 600/NOT_READY, 601/'; do
    sed "$change" "$api" >"$work/changed.h"
    if agrees "$work/changed.h" 2>/dev/null; then
        echo "The comparison misses $change."
        exit 1
    fi
done
