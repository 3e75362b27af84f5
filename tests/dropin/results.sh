#!/bin/sh
# Calls that are taken over give MPI's results and errors.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

# A rank makes 232 reductions that pexch can run, and 8 that it cannot.
compare() {
    ranks=$1
    shift
    play "$ranks" results PEXCH_TAKE_OVER_WHEN=always "$@"
    counted Allreduce $((240 * ranks)) $((232 * ranks))
    counted Alltoall $((30 * ranks)) $((30 * ranks))
    counted Alltoallv $((30 * ranks)) $((30 * ranks))
    counted Allgather $((32 * ranks)) $((32 * ranks))
}
compare 2
passed Allreduce 4 'pexch lacks the type'
passed Allreduce 4 'pexch lacks the operation'
passed Allreduce 4 'there is no data'
passed Allreduce 4 'a minimum or maximum met a NaN'
compare 2 PEXCH_SHM=off PEXCH_MAX_COMMS_SIZE=1000 PEXCH_CHECK=on
compare 3 PEXCH_SHM_SIZE=64k
compare 4 PEXCH_RANKS_PER_NODE=2
play 2 results

play 2 barrier
play 2 progress
play 2 threads PEXCH_TAKE_OVER_WHEN=always
counted Allreduce 600 600

play 2 callbacks
passed Allreduce '(24|40)' 'the communicator was being freed'
play 2 callbacks PEXCH_TAKE_OVER_WHEN=always PEXCH_TRACE=run.pattern
play 2 huge_type
counted Alltoallv 4 4

play 2 errors
has err 'pexch: MPI_Allreduce failed: ' 'pexch: MPI_Alltoall failed: '
passed Alltoall 1 'an argument is invalid'
play 2 stall PEXCH_TIMEOUT=1
has err 'MPI_Barrier failed' 'waited for rank 1'
