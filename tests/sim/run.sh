#!/bin/sh
# Usage: run.sh PROGRAM RANKS CASE [ARGUMENT]
# Runs one case under SimGrid, with 16 consecutive ranks on each node.
set -eu

program=$1 ranks=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
seq 0 $((ranks - 1)) | awk '{ print "node" int($1 / 16) }' >"$work/hosts"

for variable in $(env | sed -n 's/^\(PEXCH_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$variable"
done
# Every rank keeps its node's shared file open, all in one process.
# shellcheck disable=SC3045 # dash, bash and ksh all have these.
ulimit -n "$(ulimit -H -n)"

# - The library has no mutable globals, so the ranks can share one copy of it.
# - A poll costs real time, so each is made to take as long as several messages.
# - SimGrid's default collectives send a message for each pair of ranks.
timeout --verbose --foreground "${TEST_TIMEOUT:-7200}" \
    smpirun -np "$ranks" -platform "$(dirname "$0")/platform.xml" -hostfile "$work/hosts" \
    --log=root.threshold:warning --cfg=network/model:CM02 --cfg=contexts/stack-size:256 \
    --cfg=smpi/privatization:no --cfg=smpi/simulate-computation:no \
    --cfg=smpi/iprobe:2e-5 --cfg=smpi/test:2e-5 \
    --cfg=smpi/allgather:bruck --cfg=smpi/allreduce:redbcast --cfg=smpi/reduce:binomial \
    --cfg=smpi/bcast:binomial_tree --cfg=smpi/barrier:ompi_tree \
    "$program" "$@" | tee "$work/output"

# SimGrid ends a deadlocked simulation with status 0.
[ "$(tail -n 1 "$work/output")" = passed ]
