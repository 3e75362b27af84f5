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

# The trace of a replay shows what it played.
kinds=$abs_top_srcdir/tests/tools/recorded-2.pattern
run 0 env PEXCH_TRACE=played "$LAUNCH" 3 pexch-bench replay --quick --json "$kinds"
has out '"channel_rounds": 1,' '"neighbors_rounds": 1,' '"plan_rounds": 3,' '"known_rounds": 1,'
rounds() { awk '/^round/ { print $2 } /^[0-9]/' "$1"; }
rounds "$kinds" >expected
rounds played | head -n "$(wc -l <expected)" | diff expected -

# On the rigged clock, plain MPI takes one call for a message of known size. Such rounds have no
# discovery to tune.
printf 'version 2\nranks 2\nround plan\n0 1 70000\nround known\n0 1 8\n1 1 8\n' >halo
run 0 "$LAUNCH" 2 rigged-bench replay --quick halo
matches 1 out '^Irecv, Isend +200[0-9]\.'
matches 0 out 'Alltoall|in place'
run 1 env RIGGED_DAMAGE=isend "$LAUNCH" 2 rigged-bench replay --quick halo
has err 'round 1: wrong data in the 70000 bytes from rank 0 to rank 1'
run 0 "$LAUNCH" 2 rigged-bench tune --quick halo
matches 1 out '^shm=off'
matches 0 out '^(algorithm|aggregate)='

# More names and patterns than there are handles. The last round fits the first plan.
awk 'BEGIN { print "version 2\nranks 2"
    for (i = 1; i <= 260; i++)
        print "round neighbors " i "\n" i % 2, 0, i "\nround plan\n0 1 1\n1 0 " i
    print "round plan\n0 1 24\n1 0 24" }' >many
run 0 "$LAUNCH" 2 pexch-bench replay --quick --no-plain many
has out 'so 4 of their rounds are played as known' 'Every byte arrived'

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
refuses 1 'needs rounds of an any-to-any channel' replay --algorithms halo
refuses 2 '--sizes must be a list' exchange --sizes 8,x
refuses 2 'scatter or sum_exact, not "scan"' collectives --only scan
refuses 2 'unknown command "replai"' replai small
export PEXCH_TRACE=small
refuses 1 'would be overwritten' replay ./small
has small '0 1 8'
