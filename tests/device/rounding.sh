#!/bin/sh
# The library's PTX rounds as the host does: it fuses nothing and flushes nothing to zero.
set -eu

# Prints the instructions that could differ. A driver may fuse a sum and a product that name no
# rounding, so those count too.
risks() {
    grep -E '\<(fma|mad)\.[a-z.]*f(32|64)|\.ftz|\<(add|sub|mul)\.f(32|64)'
}

for planted in fma.rn.f64 mad.rn.f32 add.rn.ftz.f32 mul.f64; do
    echo "$planted %fd1, %fd2;" | risks >/dev/null || { echo "FAIL: $planted passes" && exit 1; }
done

# The text that the library embeds.
ptx=${top_builddir:?}/src/device/kernel.ptx.inc
grep -q 'add\.rn\.f64' "$ptx" || { echo "FAIL: $ptx adds no doubles" && exit 1; }
! risks <"$ptx" || { echo "FAIL: these may round otherwise than the host" && exit 1; }
