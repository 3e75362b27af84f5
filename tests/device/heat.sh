#!/bin/sh
# The CUDA example finds its sine wave's decay. Only `make check-device` runs this, as the CUDA
# runtime does not work on the stand-in.
. "${top_srcdir:?}/tests/device/common.sh"
. "$top_srcdir/tests/device/nvcc.sh"

"$LAUNCH" 1 "${top_builddir:?}/pexch-bench" device --quick --blocks 2 --fields 1 >card
! grep -q '^GPU.*stand-in' card || skip "the driver is the stand-in"

build_example
for ranks in 1 2 3; do
    "$LAUNCH" $ranks ./heat || fail "the example is wrong on $ranks ranks"
done
