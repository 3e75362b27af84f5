#!/bin/sh
# FFTW's MPI transform gives the same bits with and without the drop-in.
# shellcheck disable=SC2086,SC2154 # MPICC is a list of words; common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

if [ "$MPI_NAME" != openmpi ] || ! $MPICC -o fftw "$sources/fftw.c" -lfftw3_mpi -lfftw3 -lm; then
    echo "This needs FFTW built on Open MPI (Debian: libfftw3-mpi-dev)."
    exit 77
fi
# 32 planes are shared evenly by 2 ranks, and not by 3.
for ranks in 2 3; do
    run 0 "$LAUNCH" $ranks ./fftw 32 70
    cat spectrum.* >expected
    rm spectrum.*
    run 0 "$LAUNCH" $ranks pexch-run ./fftw 32 70
    cat stats
    cat spectrum.* | cmp expected - || fail "the spectra differ"
    grep -qE '^MPI_Alltoallv? +[0-9]+ +[1-9]' stats || fail "no transpose was taken over"
done
