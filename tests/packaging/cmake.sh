#!/bin/sh
# Projects in C, C++ and Fortran find the moved installation, and its MPI, with find_package(pexch).
# shellcheck disable=SC2154 # make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

command -v cmake >/dev/null || skip "CMake is not installed"
unset MAKEFLAGS CC CXX
export LDFLAGS

# configure FOLDER LANGUAGE SOURCE [ARGUMENT...]
configure() {
    folder=$1 language=$2 source=$3
    shift 3
    cmake -S ../consumer -B "$folder" -DLANGUAGE="$language" -DSOURCE="$source" -DWANTED=1.0 \
        -DCMAKE_PREFIX_PATH="$libdir/cmake" "$@"
}

# expect_refusal MESSAGE FOLDER [ARGUMENT...]
expect_refusal() {
    message=$1 folder=$2
    shift 2
    ! configure "$folder" C ring.c "$@" >"$folder.refusal" 2>&1 || fail "CMake accepted $*"
    grep "$message" "$folder.refusal" || fail "$(cat "$folder.refusal")"
}

# The project takes the compiler behind the wrapper, as the module file is that one's.
fortran=$([ "$FC" = no ] || $FC -show 2>/dev/null | cut -d' ' -f1)

# Debian's two MPIs, where both are installed.
expect_other_mpi_refused() {
    case $MPI_NAME in
    mpich) other=mpicc.openmpi ;;
    openmpi) other=mpicc.mpich ;;
    *) return 0 ;;
    esac
    $other -E -I"$includedir" ../consumer/ring.c >/dev/null 2>&1 || return 0
    expect_refusal "pexch was built with $MPI_NAME" mixed -DMPI_C_COMPILER="$(command -v $other)"
    if [ -n "$fortran" ] && other=$(command -v "mpifort.${other#*.}"); then
        FC=$fortran expect_refusal "No pexch::fortran" mixed-fortran -DLANGUAGE=Fortran \
            -DSOURCE=ring.f90 -DMPI_Fortran_COMPILER="$other"
    fi
}
expect_other_mpi_refused &
other_mpi=$!

configure c C ring.c
cmake --build c
expect_ring c/ring

if have_cxx; then
    configure cxx CXX ring.cpp
    cmake --build cxx
    expect_ring cxx/ring
fi

if [ -n "$fortran" ]; then
    FC=$fortran configure fortran Fortran ring.f90
    cmake --build fortran
    expect_ring fortran/ring
    FC=$fortran configure c "C;Fortran" ring.f90
    cmake --build c
    expect_ring c/ring
fi

# As on a system where /lib leads to /usr/lib.
ln -s "$libdir" lib
configure c C ring.c -Dpexch_DIR="$PWD/lib/cmake/pexch"
cmake --build c
expect_ring c/ring

for wanted in "${version%.*}" 0.9...99 "0.9...$version" "$version...<99"; do
    configure c C ring.c -DWANTED="$wanted"
done
for wanted in 0.9 99 "0.9...<$version" 98...99; do
    expect_refusal "compatible" c -DWANTED="$wanted"
done
expect_refusal "does not enable Fortran" c -DWANTED="1.0;COMPONENTS;fortran"

wait $other_mpi
