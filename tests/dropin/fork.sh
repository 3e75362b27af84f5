#!/bin/sh
# The exit of a forked child adds nothing to the trace or the statistics.
# shellcheck disable=SC2086,SC2154 # Flags are lists of words; common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

$MPICC "$sources/forker.c" ${LDFLAGS-} -o forker

run 0 env PEXCH_TRACE=run.pattern "$LAUNCH" 2 pexch-run ./forker
diff - run.pattern <<END || fail "the trace differs"
$(head -n 1 run.pattern)
version 2
ranks 2
round known MPI_Send
0 1 4
1 0 4
END
counted Send 2 - 2 8

run 0 env PEXCH_STATS=on "$LAUNCH" 2 pexch-run ./forker bypass
matches 1 err 'nothing was taken over'
