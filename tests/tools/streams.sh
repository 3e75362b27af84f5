#!/bin/sh
# A word that PEXCH_STATS or PEXCH_TRACE knows is never taken for the name of a file.
# shellcheck disable=SC2154 # common.sh sets the paths.
. "${abs_top_srcdir:?}/tests/tools/common.sh"

printf '%%%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n' >one.mtx

# writes STATS TRACE FILE_OF_STATISTICS FILE_OF_TRACE
writes() {
    run 0 env PEXCH_STATS="$1" PEXCH_TRACE="$2" "$LAUNCH" 1 pexch-bench spmv --quick one.mtx
    for file in out err; do
        [ "$file" = "$3" ] || matches 0 "$file" '^pexch statistics of'
        [ "$file" = "$4" ] || matches 0 "$file" '^ranks 1$'
    done
    [ -z "$3" ] || has "$3" 'pexch statistics of 1 rank'
    [ -z "$4" ] || grep -qx 'ranks 1' "$4" || fail "$4 has no trace"
    [ "$(echo *)" = 'err one.mtx out' ] || fail "the folder holds $(echo *)"
}

writes none None '' ''
writes y no err ''
writes stdout stderr out err
writes STDERR stdout err out
