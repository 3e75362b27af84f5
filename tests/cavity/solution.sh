#!/bin/sh
# A coarse cavity agrees with Ghia's table, keeps its tracers, and has the same bits on any ranks.
# shellcheck disable=SC2154 # make sets top_srcdir.
. "$top_srcdir/tests/cavity/common.sh"

# solve RANKS TIME: writes RANKS.txt and RANKS.svg.
solve() {
    cavity "$1" --cells 26 --tracers 300 --time "$2" --profile "$1.txt" --picture "$1.svg" >log
    cat log
    grep -q "on $1 rank" log || fail "the job did not have $1 ranks"
    [ "$(grep -c '^t = ' log)" -eq 10 ] || fail "no ten lines of progress"
    dots=$(grep -o 'M[0-9]* [0-9]*h0' "$1.svg" | wc -l)
    [ "$dots" -eq 300 ] || fail "the picture from $1 ranks shows $dots of 300 tracers"
}

solve 1 15
awk '
NR == FNR { y[++n] = $1; u[n] = $2; next }
/^#/ { next }
{
    for (k = 2; k < n && y[k] < $1; k++)
        continue
    error = u[k - 1] + (u[k] - u[k - 1]) * ($1 - y[k - 1]) / (y[k] - y[k - 1]) - $2
    print "y = " $1 ": off by " error
    near += error > -0.01 && error < 0.01
}
END { exit !(near == 17 && y[1] == 0 && y[n] == 1) }
' 1.txt "$top_srcdir/doc/data/ghia-re100.txt" || fail "the profile is not within 0.01 of the table"

# By t = 2 the flow is still changing, and tracers have crossed between blocks along both axes.
time=2
[ -z "${TEST_QUICK:-}" ] || time=0.5
solve 1 $time
for ranks in 2 3 4; do
    solve $ranks $time
    cmp 1.txt $ranks.txt || fail "the profile differs on $ranks ranks"
    cmp 1.svg $ranks.svg || fail "the picture differs on $ranks ranks"
done
