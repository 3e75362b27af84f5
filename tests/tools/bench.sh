#!/bin/sh
# pexch-bench exchange, replay and tune. rigged.c says what rigged-bench does.
# shellcheck disable=SC2154 # common.sh sets the paths.
. "${abs_top_srcdir:?}/tests/tools/common.sh"

run 0 "$LAUNCH" 2 pexch-bench exchange --quick --sizes 8,100,256k
matches 1 out '^ +8 B( +[0-9.]+){6} +6\.0( +[0-9.]+){2} +-$'
matches 1 out '^256 KiB( +[0-9.]+){6} +1\.1( +[0-9.]+){2} +1\.6$'
has out 'the times mean nothing'
matches 0 err .

# On the rigged clock a time is a count of calls: two for three of the plain ways, and one for NBX
# with payload and for pexch.
export PEXCH_SHM=off
run 0 "$LAUNCH" 2 rigged-bench exchange --json --sizes 8 --batches 3
has out '"settings": "shm=off"' '"target": 1.2,'
matches 1 out '_send_us": 200.*v_us": 200.*_send_us": 200.*load_us": 100.*"pexch_us": 100.*"ratio": (1|0\.99)'

for call in isend issend alltoallv; do
    run 1 env RIGGED_DAMAGE=$call "$LAUNCH" 3 rigged-bench replay --quick "$frozen"
    has err 'round 3: wrong data in the 70000 bytes from rank 2 to rank 0'
    matches 0 out 'Every byte'
done

# A message of three chunks takes fewer calls as one; one of 8 bytes cannot take fewer than one.
printf 'ranks 2\nround\n0 1 17000000\n' >large
run 0 "$LAUNCH" 2 rigged-bench tune --quick large
matches 1 out '^export PEXCH_MAX_COMMS_SIZE=0$'
matches 1 out '^max_comms_size=64KiB .* slower$'
matches 0 out '^shm=|^export PEXCH_(SEND_ORDER|MAX_IN_FLIGHT)'
printf 'ranks 2\nround\n0 1 8\n' >small
run 0 env PEXCH_ALGORITHM=direct "$LAUNCH" 2 rigged-bench tune --quick small
has out 'The present settings are best'
unset PEXCH_SHM
run 0 "$LAUNCH" 2 rigged-bench tune --batches 1 --quick --json small
has out '"settings": "defaults"' '"speedup": 1,' '"exports": ['
matches 0 out '"variable"'

run 0 "$LAUNCH" 3 pexch-bench replay --quick --json --algorithms - <"$frozen"
has out '"rounds": 3,' '"messages": 5,' '"bytes": 74120,' '"algorithms": "crystal"' \
    '"auto_over_best"'
matches 4 out '"way": "(Alltoall|NBX)'
matches 1 out '"way": "pexch", "self_messages": 1, "self_bytes": 7,.*"mpi_messages": 0,'

run 0 "$LAUNCH" 8 pexch-bench replay --quick --no-plain --rounds 50 "$data/column-particles-8.pattern"
has out 'Every byte arrived'
matches 1 out '^Rounds +50$'
matches 0 out 'Alltoall,|target'

# The launchers add lines of their own to a failure, so only the tool's are counted.
refuses() {
    wanted=$1 cause=$2
    shift 2
    run "$wanted" "$LAUNCH" 2 pexch-bench "$@"
    has err "$cause"
    matches 1 err '^pexch-bench:'
    matches 0 out '^pexch|^\{'
}
printf 'ranks 2\nround\n0 1 eight\n' >bad
printf 'ranks 2\n' >empty
refuses 1 'bad: line 3: the number of bytes' replay --json bad
refuses 1 'needs 3 ranks, and this job has 2' tune "$frozen"
refuses 1 'empty holds no round' replay empty
refuses 2 '--sizes must be a list' exchange --sizes 8,x
refuses 2 'scatter or sum_exact, not "scan"' collectives --only scan
refuses 2 'unknown command "replai"' replai small
export PEXCH_TRACE=small
refuses 1 'would be overwritten' replay ./small
has small '0 1 8'
