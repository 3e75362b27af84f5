#!/bin/sh
# The shared library exports the header's functions and nothing else, the static one adds only px_
# names, none of them the Fortran library's too, and neither can end the caller's program.
# shellcheck disable=SC2154 # make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

names() {
    nm -P "$@" | awk 'NF > 1 { sub(/@.*/, "", $1); print $1 }' | sort -u
}

sed -n '/^typedef/d; s/^[a-z][^(]*\(pexch_[a-z0-9_]*\)(.*/\1/p' "$includedir/pexch.h" |
    sort >declared
grep -qx pexch_exchange declared || fail "found no function in pexch.h"

if [ -f "$libdir/libpexch.so" ]; then
    names -D --defined-only "$libdir/libpexch.so" >exported
    diff declared exported || fail "declared (<) and exported (>) functions differ"
    names -D --undefined-only "$libdir/libpexch.so" >>called
fi

if [ -f "$libdir/libpexch-mpi.so" ]; then
    names -D --defined-only "$libdir/libpexch-mpi.so" >dropin
    grep -qx MPI_Allreduce dropin || fail "the drop-in lacks MPI_Allreduce"
    ! grep -Ev '^(MPI|mpi)_' dropin || fail "the drop-in exports more than MPI's calls"
    LD_LIBRARY_PATH=$libdir ASAN_OPTIONS=verify_asan_link_order=0 "$bindir/pexch-run" \
        grep -q "$scratch/.*libpexch-mpi" /proc/self/maps ||
        fail "the installed pexch-run does not preload the library beside it"
fi

if [ -f "$libdir/libpexch.a" ]; then
    # A name with a dot is the compiler's, and cannot clash with the user's.
    names -g --defined-only "$libdir/libpexch.a" | grep -vF . >defined
    ! grep -Ev '^(pexch_|px_)' defined || fail "the static library has names without a prefix"
    names --undefined-only "$libdir/libpexch.a" >>called
fi

if [ -f "$libdir/libpexch-fortran.a" ]; then
    ! names -g --defined-only "$libdir/libpexch-fortran.a" | grep -Fxf defined ||
        fail "both static libraries define these names, so a Fortran program cannot link"
fi

grep -qx MPI_Isend called || fail "found no call to MPI"
! grep -Ex '_?exit|abort|__assert_fail|MPI_Abort' called || fail "the library can end the program"
