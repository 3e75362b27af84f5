#!/bin/sh
# What a program and pexch-info are told, without a driver and with one.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu

# An empty file hides any real driver.
hiding=$(mktemp -d)
trap 'rm -rf "$hiding"' EXIT
: >"$hiding/libcuda.so.1"
without_driver() {
    LD_LIBRARY_PATH="$hiding${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$@"
}

without_driver "$top_srcdir/tests/support/run" tests/device/loading
if [ "$HAVE_DEVICE" != yes ]; then
    ./pexch-info | grep '^GPU fields *not built in$'
    exit
fi
without_driver ./pexch-info | grep '^GPU fields *built in$'
without_driver ./pexch-info | grep '^CUDA driver *not found$'

. "$top_srcdir/tests/device/common.sh"
./pexch-info | grep '^CUDA driver *found$'
TEST_WITH_DRIVER=yes "$top_srcdir/tests/support/run" tests/device/loading
