#!/bin/sh
# A C project and a C++ project find the moved installation, and its MPI, with find_package(pexch).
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
    ! configure "$folder" C ring.c "$@" >refusal 2>&1 || fail "CMake accepted $*"
    grep "$message" refusal || fail "$(cat refusal)"
}

configure c C ring.c
cmake --build c
expect_ring c/ring

if have_cxx; then
    configure cxx CXX ring.cpp
    cmake --build cxx
    expect_ring cxx/ring
fi

expect_refusal "compatible" c -DWANTED=2.0

# Debian's two MPIs, where both are installed.
case $MPI_NAME in
mpich) other=mpicc.openmpi ;;
openmpi) other=mpicc.mpich ;;
*) exit 0 ;;
esac
if $other -E -I"$includedir" ../consumer/ring.c >/dev/null 2>&1; then
    expect_refusal "pexch was built with $MPI_NAME" mixed -DMPI_C_COMPILER="$(command -v $other)"
fi
