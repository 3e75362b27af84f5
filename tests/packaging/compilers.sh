#!/bin/sh
# configure finds the MPI wrapper whatever CC holds.
# shellcheck disable=SC2154 # make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

$MPICC -show >shown 2>&1 || skip "$MPICC does not show its flags"
wrapper=$(sed -n 's/^MPICC_PATH = //p' "$top_builddir/Makefile")
headers=$(tr ' ' '\n' <shown | sed -n 's/^-I//p' | paste -sd: -)
unset MAKEFLAGS MPICC MPICXX MPIFC LDFLAGS

# A copy, as configure refuses a source tree that is configured in place.
mkdir -p source/include source/src/packaging
for file in configure Makefile.in build-aux include/pexch.h; do
    cp -RL "$top_srcdir/$file" "source/$file"
done
cp "$top_srcdir"/src/packaging/*.in source/src/packaging

# expect_wrapper FOLDER ARGUMENT...
expect_wrapper() (
    mkdir "$1" && cd "$1" && shift
    ../source/configure --quiet --disable-fortran --disable-dependency-tracking "$@" ||
        fail "configure failed with $*"
    grep -F "MPI_C_COMPILER \"$wrapper\"" src/packaging/pexch-config.cmake ||
        fail "with $*, CMake is not led to $wrapper"
)

# env stands for ccache and its like.
expect_wrapper prefixed CC="env $wrapper -g" &
prefixed=$!

# A module has put mpi.h where a plain compiler finds it, but not the library.
mkdir bin
printf '#!/bin/sh\nexec %s "$@"\n' "$wrapper" >bin/mpicc
chmod +x bin/mpicc
wrapper=$PWD/bin/mpicc
export PATH="$PWD/bin:$PATH" CPATH="$headers"
expect_wrapper plain CC="$(cut -d' ' -f1 shown)"
wait $prefixed
