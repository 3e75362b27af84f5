#!/bin/sh
# The example runs on the host. The stand-in cannot run its loop, so it runs on a GPU only with a
# real driver, and only if the compiler has made a kernel of that loop.
# shellcheck disable=SC2154 # make sets top_builddir.
set -eu

heat=$top_builddir/doc/examples/openacc/heat
peak=$(LC_ALL=C awk 'BEGIN { printf "%.6f", (1 - 8 * 0.2 * sin(atan2(0, -1) / 64) ^ 2) ^ 200 }')

# expect_peak RANKS DEVICE_TYPE PLACE
expect_peak() {
    output=$(ACC_DEVICE_TYPE=$2 "$LAUNCH" "$1" "$heat")
    echo "$output"
    [ "${output%%,*}" = "on the $3: peak $peak" ]
}

expect_peak 1 host host
expect_peak 3 host host

[ -n "${TEST_REAL_DEVICE-}" ] || exit 0
if ! "$top_builddir/libtool" --mode=execute grep -aq '\.entry .*_omp_fn' "$heat"; then
    echo "A run on the GPU needs an offloading compiler (Debian: gcc-offload-nvptx)."
    echo "With GCC 12 and a new ptxas, add -foffload-options=-misa=sm_80 to FCFLAGS."
    exit 77
fi
expect_peak 2 nvidia GPU
