#!/bin/sh
# OpenACC's host_data and OpenMP's use_device_addr. Where GCC's plugin is installed, nothing is
# skipped: a program that then finds no device fails.
# shellcheck disable=SC2154 # make sets top_srcdir and top_builddir.
set -eu
. "$top_srcdir/tests/device/common.sh"

if [ ! -f "$($TEST_FC -print-file-name=libgomp-plugin-nvptx.so.1 2>/dev/null)" ]; then
    echo "This needs gfortran with its plugin for NVIDIA's GPUs (Debian: libgomp-plugin-nvptx1)."
    exit 77
fi
export ACC_DEVICE_TYPE=nvidia OMP_TARGET_OFFLOAD=mandatory
"$LAUNCH" 2 "$top_builddir/tests/fortran/openacc"
"$LAUNCH" 3 "$top_builddir/tests/fortran/openmp"
