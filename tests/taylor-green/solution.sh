#!/bin/sh
# The Taylor-Green vortex agrees with what is known exactly, and has the same bits on any ranks.
# shellcheck disable=SC2154,SC2016 # make sets the folders; the formulas are awk's.
. "$top_srcdir/tests/cavity/common.sh"

# solve RANKS ARGUMENT...: writes the table to RANKS.txt.
solve() {
    ranks=$1
    shift
    "$LAUNCH" "$ranks" "$top_builddir/doc/examples/taylor-green/taylor-green" "$@" >log || return
    cat log
    grep -q "on $ranks rank" log || fail "the job did not have $ranks ranks"
    grep -v '^#' log >"$ranks.txt"
}

# near FILE ERROR LIMIT: the formula ERROR is within LIMIT of 0 on all 11 lines.
near() {
    awk "{ t = \$1; error = $2; good += !/nan/ && error < $3 && -error < $3 }
         END { exit good != 11 }" "$1" || fail "$2 is not within $3 of 0"
}

solve 2 2d 9 0.05 2
near 2.txt '$2 - exp(-4 * 0.05 * t) / 4' 1e-10
near 2.txt '$3 - exp(-4 * 0.05 * t) / 2' 1e-10

# In two dimensions the pressure cancels the nonlinear term. Here that term is all that acts.
solve 2 3d 16 0 0.2
near 2.txt '$2 - 1 / 8' 1e-10
near 2.txt '$3 - (3 / 8 + 5 / 128 * t^2 + 25 / 8448 * t^4)' 1e-7

# 14 points and 8 modes: the blocks are unequal.
solve 1 3d 14 0.01 0.7
for count in 2 3 4; do
    solve $count 3d 14 0.01 0.7
    cmp 1.txt $count.txt || fail "$count ranks differ from one"
done

for arguments in '' 4d '3d 8.5' '3d 8 nan'; do
    status=0
    # shellcheck disable=SC2086 # Several arguments.
    solve 2 $arguments 2>err || status=$?
    [ $status -eq 2 ] || fail "'$arguments' ended with status $status"
    [ "$(grep -c '^usage' err)" -eq 1 ] || fail "'$arguments' printed: $(cat err)"
done
