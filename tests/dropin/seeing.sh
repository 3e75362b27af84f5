#!/bin/sh
# Statistics, the trace and the benchmark of a program that knows only MPI.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

play 3 traffic PEXCH_TRACE=run.pattern
counted Isend 30 - 30 $((10 * (8 + 16 + 24)))
counted Startall 30 - 30 120
counted Send 30 - - -
counted Waitall 60 -
counted Allreduce 30 0 - 120
counted Alltoall 3 0 9 108
matches 0 stats 'MPI_Bcast|MPI_Barrier'
matches 1 stats '^from MPI_Init to MPI_Finalize .* 100\.0%$'

{
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        printf 'round known MPI_Isend\n0 1 8\n1 2 16\n2 0 24\n'
        printf 'round known MPI_Startall\n0 1 4\n1 2 4\n2 0 4\n'
    done
    echo 'round known MPI_Alltoall'
    for source in 0 1 2; do
        printf '%s 12\n' "$source 0" "$source 1" "$source 2"
    done
} >expected
sed -n '/^round/,$p' run.pattern | diff expected - || fail "the trace differs"
run 0 pexch-report run.pattern --output run.html
has run.html MPI_Isend MPI_Alltoall

fails env PEXCH_STATS=missing/stats "$LAUNCH" 2 pexch-run "$solver" busy
matches 1 err 'PEXCH_STATS names "missing/stats", which cannot be written'
fails env PEXCH_TRACE=missing/trace "$LAUNCH" 2 pexch-run "$solver" busy
matches 1 err 'PEXCH_TRACE names "missing/trace", which cannot be written'

unset PEXCH_STATS
run 0 "$LAUNCH" 2 pexch-run "$solver" busy
! grep pexch out err || fail "the drop-in printed something unasked"
run 0 "$LAUNCH" 2 pexch-run pexch-bench dropin --quick --json --sizes 8,64k
matches 10 out '"call": "[A-Za-z]+", "bytes"'
run 2 "$LAUNCH" 2 pexch-bench dropin
has err 'through pexch-run'
