#!/bin/sh
# Statistics and a trace of an unchanged solver, sent where a job script would send them.
# shellcheck disable=SC2154 # make sets top_srcdir.
. "$top_srcdir/tests/cavity/common.sh"

small='--cells 8 --time 0.5 --tracers 50'

# logged VALUE: rank 0 itself appends to the logs, as where no launcher forwards its output.
logged() {
    echo earlier >out
    echo earlier >err
    PEXCH_STATS=$1 "$LAUNCH" 1 sh -c "exec \"\$0\" $small >>out 2>>err" \
        "$top_builddir/doc/examples/cavity/cavity"
    [ "$(head -qn 1 out err | uniq)" = earlier ] || fail "PEXCH_STATS=$1 emptied a log"
}

for value in - /dev/stdout out; do
    logged $value
    sed -n '/^wrote cavity.svg/,$p' out | grep -q '^pexch statistics of 1 rank:' ||
        fail "PEXCH_STATS=$value gave: $(cat out)"
done
[ ! -e ./- ] || fail "a file named - was made"
logged /dev/stderr
grep -q '^channel "flow output": 1 call$' err || fail "the table is: $(cat err)"

# shellcheck disable=SC2086 # Several options.
(export PEXCH_STATS=table PEXCH_TRACE=run.pattern && cavity 2 $small)
grep -q '^plan "halo": [0-9]* calls$' table || fail "the table is: $(cat table)"
runs=$(sed -n 's/^plan "halo": \([0-9]*\) calls$/\1/p' table)
[ "$(grep -cx 'round plan halo' run.pattern)" = "$runs" ] || fail "the trace lacks runs of the halo"
"$top_builddir/pexch-report" run.pattern | grep -q '^<figure>.*>halo<' || fail "no map of the halo"
"$LAUNCH" 2 "$top_builddir/pexch-bench" replay --quick --no-plain run.pattern
