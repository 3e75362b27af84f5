#!/bin/sh
# shellcheck disable=SC2154 # make sets top_srcdir and top_builddir.
set -eu
. "$top_srcdir/tests/device/common.sh"

for ranks in 2 3; do
    "$LAUNCH" "$ranks" "$top_builddir/tests/fortran/device"
done
