#!/bin/sh
# C++, and each of Fortran's bindings.
# shellcheck disable=SC2086 # The wrappers are lists of words.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"
export PEXCH_TAKE_OVER_WHEN=always

if [ -n "$MPICXX" ] && $MPICXX --version >/dev/null 2>&1; then
    $MPICXX -o cxx -x c++ "$sources/guests.c"
    run 0 "$LAUNCH" 2 pexch-run ./cxx
    counted Allreduce 200 200
fi

if [ -z "$MPIFC" ] || ! $MPIFC --version >/dev/null 2>&1; then
    exit 77
fi
for binding in 1 2 3; do
    # Without position-independent code, an MPI routine's address is a stub in the program.
    $MPIFC -DBINDING=$binding -fno-pie -no-pie -o fortran "$sources/bindings.F90"
    run 0 "$LAUNCH" 2 pexch-run ./fortran
    for call in Allreduce Alltoall Alltoallv Allgather Barrier; do
        counted $call 10 10
    done
    counted Isend 10 - 10 80
    counted Waitall 10 -
    run 0 env PEXCH_STATS=off "$LAUNCH" 2 pexch-run ./fortran
    rm stats
    $MPIFC -DBINDING=$binding -o linked "$sources/bindings.F90" $link_dropin
    run 0 "$LAUNCH" 2 ./linked
    counted Barrier 10 10
done
