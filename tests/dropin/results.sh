#!/bin/sh
# Calls that are taken over give MPI's results and errors.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

# A rank makes 232 reductions that pexch can run, and 6 that it cannot.
compare() {
    ranks=$1
    shift
    play "$ranks" results PEXCH_TAKE_OVER_WHEN=always "$@"
    reordered=$(awk '/in another order/ { n = $2 } END { print n + 0 }' stats)
    counted Allreduce $((238 * ranks)) $((232 * ranks - reordered))
    counted Alltoall $((30 * ranks)) $((30 * ranks))
    counted Alltoallv $((30 * ranks)) $((30 * ranks))
    counted Allgather $((32 * ranks)) $((32 * ranks))
}
compare 2
counted Allreduce 476 464
passed Allreduce 4 'pexch lacks the type for this operation: MPI_SHORT$'
passed Allreduce 4 'pexch lacks the operation'
passed Allreduce 4 'there is no data'
compare 2 PEXCH_SHM=off PEXCH_MAX_COMMS_SIZE=1000 PEXCH_CHECK=on
compare 3 PEXCH_SHM_SIZE=64k
compare 4 PEXCH_RANKS_PER_NODE=2
play 2 results

# At least the scalars of 5 ranks are taken over.
play 5 rounding PEXCH_TAKE_OVER_WHEN=always
counted Allreduce 130 '1[0-3]0'
play 2 special_values PEXCH_TAKE_OVER_WHEN=always
passed Allreduce '[0-9]+' 'the result depends on how MPI treats'

play 2 liberties
passed Allreduce 128 'an MPI_Comm_idup may have been under way'
passed Alltoallv 4 'a receive count differs'
passed Allgather 4 'a receive count differs'
counted Barrier 40 40

play 2 barrier
play 2 progress
play 2 threads PEXCH_TAKE_OVER_WHEN=always
counted Allreduce 600 600

play 2 callbacks
passed Allreduce 4 'the communicator was being freed'
play 2 callbacks PEXCH_TAKE_OVER_WHEN=always PEXCH_TRACE=run.pattern
play 2 huge_type
counted Alltoallv 4 4

play 2 errors
has err 'pexch: MPI_Allreduce failed: '
passed Alltoall 2 'a receive count differs'
passed Alltoall 1 'an argument is invalid'
play 2 stall PEXCH_TIMEOUT=1
has err 'MPI_Barrier failed' 'waited for rank 1'
