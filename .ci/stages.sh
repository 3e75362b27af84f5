# shellcheck shell=bash disable=SC2034,SC2154 # .ci/run sets work, and reads the lists.
# The stages of .ci/run. Each starts at the top of the checkout, and ends at its first failure.

stages=(format warnings tidy model sim check counts abi sanitizers openmpi openfoam static portable dist)
# These take too long for every run.
stages_on_request=(sanitizers_all openmpi_all)
# These start no MPI job, so they can run at the same time. Ranks would yield their cores to them.
concurrent_stages=(format warnings tidy model sim)

packages=(
    autoconf automake libtool make pkg-config gcc g++ gfortran cmake git python3
    mpich libmpich-dev uthash-dev check locales libfftw3-dev
    clang clang-format clang-tidy libomp-dev shellcheck abigail-tools
    libsimgrid-dev spin valgrind openmpi-bin libopenmpi-dev libpetsc-real-dev
    libfftw3-mpi-dev openfoam openfoam-examples
)

jobs=$(nproc)
# Automake then prints the log of each test that fails.
export VERBOSE=1

# What git holds or would add, as it is in the working tree.
files() {
    git ls-files --cached --others --exclude-standard -- "$@" | sort -u | while read -r file; do
        [[ ! -e $file ]] || echo "$file"
    done
}

bootstrap_source() {
    mkdir "$work/source"
    files | tar -c -T - | tar -x -C "$work/source"
    "$work/source/bootstrap"
}

# enter_copy NAME [ARGUMENT...]: a fresh copy of the tree, configured with the arguments.
enter_copy() {
    local copy=$work/$1
    shift
    if [[ ! -d $copy ]]; then
        cp -a "$work/source" "$copy"
        (cd "$copy" && ./configure --quiet "$@")
    fi
    cd "$copy" || return
}

# Compiles on every core, but runs one test at a time: each has ranks enough to fill the machine.
build_and_check() {
    make -s -j"$jobs" check TESTS= >/dev/null
    make -s check "$@"
}

# check_only TEST...: builds no test program but these, and the one that the drop-in's tests run.
check_only() {
    local test programs=()
    [[ $* != *tests/dropin/* ]] || programs=(tests/dropin/solver)
    for test; do
        [[ $test == *.sh ]] || programs+=("$test")
    done
    make -s -j"$jobs" check check_PROGRAMS="${programs[*]}" TESTS= >/dev/null
    TEST_QUICK=1 make -s check check_PROGRAMS="${programs[*]}" TESTS="$*"
}

# each_c_file COMMAND...: runs the command on each file named on standard input, which takes the
# place of {}, with the flags that compile it added.
each_c_file() {
    local common file fortran mpich petsc
    common="-std=c11 -D_GNU_SOURCE -DPACKAGE_VERSION=\\\"0\\\" -Iinclude -Isrc -Itests -fopenmp"
    fortran="-idirafter $(gfortran -print-file-name=include)"
    mpich=$(pkg-config --cflags-only-I mpich)
    petsc="-DHAVE_PETSC $(pkg-config --cflags-only-I PETSc ompi-c)"
    while read -r file; do
        if grep -q '^#include <petsc' "$file"; then
            echo "${*//\{\}/$file} $common ${petsc//-I/-isystem}"
        elif [[ $file == src/fortran/* ]]; then
            echo "${*//\{\}/$file} $common ${mpich//-I/-isystem} $fortran"
        else
            echo "${*//\{\}/$file} $common ${mpich//-I/-isystem}"
        fi
    done | xargs -d '\n' -n 1 -P "$jobs" sh -c
}

stage_format() {
    files '*.[ch]' '*.cpp' | xargs clang-format --dry-run --Werror
    files | xargs grep -lE '^#!/bin/(ba)?sh|^# shellcheck shell=' |
        xargs shellcheck --exclude=SC1091
}

stage_warnings() {
    local strict=(-Wall -Wextra -Wconversion -Werror)
    # Some of gcc's warnings come from its optimiser.
    files 'src/*.c' | each_c_file gcc "${strict[@]}" -O2 -S -o /dev/null {}
    files 'src/*.c' | each_c_file clang "${strict[@]}" -fsyntax-only {}
}

stage_tidy() {
    # Without carets, clang does not count the warnings that it suppressed in system headers.
    files '*.c' | each_c_file clang-tidy --quiet {} -- -fno-caret-diagnostics
}

stage_check() {
    local sources
    sources=$(files)
    enter_copy default
    build_and_check
    # make check has built the demo's programs too.
    git init --quiet --bare "$work/empty.git"
    if git --git-dir="$work/empty.git" --work-tree=. ls-files --others --exclude-standard |
        grep -vxFf <(echo "$sources"); then
        echo "The build leaves these files, and git does not ignore them."
        return 1
    fi
}

stage_abi() {
    enter_copy default
    make -s -j"$jobs" abi-check
}

stage_model() {
    enter_copy model
    make -s check-model
}

stage_sim() {
    enter_copy default
    make -s -j"$jobs" check-sim
}

stage_counts() {
    enter_copy default
    make -s -j"$jobs" check-counts
}

enter_sanitizers_copy() {
    local flags="-fsanitize=address,undefined -fno-sanitize-recover=all"
    # hwloc's PCI plugin leaks inside MPI_Init. Without it, only broken contexts need excusing.
    export HWLOC_COMPONENTS=-pci
    export ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
    enter_copy sanitizers --disable-static CFLAGS="-O1 -g1 -fno-omit-frame-pointer $flags" \
        FCFLAGS="-O1 -g" LDFLAGS="$flags"
}

# The protocols, and all that reads a user's text.
stage_sanitizers() {
    enter_sanitizers_copy
    check_only tests/context/{arguments,lifetimes} tests/channel/conformance tests/message/{flood,known_sizes,open_sends} \
        tests/channel/protocol tests/message/routes tests/settings/settings tests/statistics/trace tests/collective/collective \
        tests/plan/{plans,repartitions,shared,transposes} tests/stress/{failures,random} \
        tests/bench/matrix_market tests/tools/reading tests/dropin/results.sh
}

stage_sanitizers_all() {
    enter_sanitizers_copy
    TEST_QUICK=1 build_and_check packaging_tests=
}

enter_openmpi_copy() {
    enter_copy openmpi --disable-static --with-petsc MPICC=mpicc.openmpi CFLAGS=-Og
}

# What depends most on the MPI.
stage_openmpi() {
    enter_openmpi_copy
    check_only tests/channel/conformance tests/context/{finalize,hangs} tests/message/{known_sizes,real_failures} tests/shm/shared_memory \
        tests/collective/collective tests/plan/plans tests/guest/host tests/fortran/calls \
        tests/dropin/{fftw,languages,results}.sh
}

stage_openmpi_all() {
    enter_openmpi_copy
    TEST_QUICK=1 build_and_check
}

# Debian's OpenFOAM is built on Open MPI.
stage_openfoam() {
    enter_openmpi_copy
    make -s -j"$jobs" check-openfoam CASES=cavity
}

stage_static() {
    enter_copy static --disable-shared CFLAGS=-O0 FCFLAGS=-O0
    check_only tests/packaging/{cmake,pkg-config,symbols}.sh
}

stage_portable() {
    enter_copy portable --disable-linux-features --disable-static --disable-fortran \
        CFLAGS="-O0 -Werror=unused"
    TEST_RANKS=3 check_only tests/channel/{conformance,memory} tests/shm/shared_memory tests/statistics/statistics
}

# The tarball holds all that git does, so only some tests of the installation need to run again.
stage_dist() {
    local tracked
    tracked=$(files ':!.*')
    enter_copy default
    make -s -j"$jobs" distcheck DISTCHECK_CONFIGURE_FLAGS='--quiet CFLAGS=-O0' \
        check_PROGRAMS=doc/generate/settings check_LTLIBRARIES= \
        TESTS="$(echo tests/packaging/{generated-pages,manual,pkg-config,symbols}.sh)"
    if grep -vxFf <(tar -tzf pexch-*.tar.gz | cut -d/ -f2-) <<<"$tracked"; then
        echo "These files are in git and not in the tarball."
        return 1
    fi
}
