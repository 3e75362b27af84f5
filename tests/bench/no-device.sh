#!/bin/sh
# Without a driver, or in a build without device fields, pexch-bench device says so once and fails.
. "${top_srcdir:?}/tests/bench/checks"

# An empty file hides any real driver.
: >"$work/libcuda.so.1"
export LD_LIBRARY_PATH="$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
ends_with 1 2 device --json
prints 0 '^\{'
[ "$(grep -c '^pexch-bench' "$work/err")" -eq 1 ] || fail "there is not one complaint"
grep -qE 'cannot use a GPU: .*(no CUDA driver|built without device fields)' "$work/err" ||
    fail "the complaint gives no cause"
