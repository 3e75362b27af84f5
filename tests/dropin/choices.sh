#!/bin/sh
# What is taken over, and when.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

# A communicator is busy from its 64th call.
play 2 busy
counted Allreduce 200 74
counted Barrier 20 20
passed Allreduce 126 'the communicator was not yet busy'

play 2 busy PEXCH_TAKE_OVER=' MPI_Barrier, alltoall' PEXCH_TAKE_OVER_WHEN=Always
counted Barrier 20 20
passed Allreduce 200 'PEXCH_TAKE_OVER leaves it out'
play 3 busy PEXCH_TAKE_OVER=none PEXCH_TAKE_OVR=all
matches 1 err 'PEXCH_TAKE_OVR is not a setting'
has stats 'Nothing was taken over'
for setting in PEXCH_SHM=off PEXCH_RANKS_PER_NODE=1; do
    play 2 busy $setting
    passed Barrier 20 'the ranks do not all share memory'
done

play 2 left_to_mpi PEXCH_TAKE_OVER_WHEN=always
passed Allreduce 10 'the communicator has one rank'
passed Allreduce 2 'it is an intercommunicator'
passed Allreduce 2 'pexch lacks the operation'

play 2 long_blocks
counted Alltoall 120 80
passed Alltoall 40 'long blocks have gaps'

# MPI_COMM_WORLD has the first of 16 contexts.
play 2 lifetimes PEXCH_TAKE_OVER_WHEN=always
counted Allreduce 40 30
passed Allreduce 10 'too many other communicators'
counted Barrier 80 80

# The first two of ten are taken over from their 64th and 128th call, and no later one is.
play 2 short_lives
counted Allreduce 4000 $((2 * (137 + 73)))

if [ "$MPI_NAME" = mpich ]; then
    play 2 no_communicator_left
    passed Barrier 20 'no context could be made'
fi

# Rank 0's settings hold, and one rank's mistake ends the job.
# shellcheck disable=SC2016 # The inner shell expands these.
on_rank_1='[ "${PMI_RANK-$PMIX_RANK}" = 0 ] || export "$1"; shift; exec "$@"'
run 0 "$LAUNCH" 2 sh -c "$on_rank_1" sh PEXCH_TAKE_OVER=none pexch-run "$solver" busy
counted Barrier 20 20
fails "$LAUNCH" 2 sh -c "$on_rank_1" sh PEXCH_TAKE_OVER=bcast pexch-run "$solver" busy
matches 1 err 'pexch: on rank 1: PEXCH_TAKE_OVER is "bcast", but must be a list of .*allreduce'
