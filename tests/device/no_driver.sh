#!/bin/sh
# What a user without a GPU is told, and what pexch-info says with and without one.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu

# An empty file hides any real driver.
hiding=$(mktemp -d)
trap 'rm -rf "$hiding"' EXIT
: >"$hiding/libcuda.so.1"
(
    export LD_LIBRARY_PATH="$hiding${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    "$top_srcdir/tests/support/run" tests/device/no_driver
    if [ "$HAVE_DEVICE" = yes ]; then
        ./pexch-info | grep '^device fields *built in$'
        ./pexch-info | grep '^CUDA driver *not found$'
    else
        ./pexch-info | grep '^device fields *not built in$'
    fi
)
[ "$HAVE_DEVICE" = yes ] || exit 0
. "$top_srcdir/tests/device/common.sh"
./pexch-info | grep '^CUDA driver *found$'
