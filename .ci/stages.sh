# shellcheck shell=bash disable=SC2034,SC2154 # .ci/run sets work, and reads the lists.
# The stages of .ci/run. Each starts at the top of the checkout, and ends at its first failure.

# Stages that start no MPI job run first, in two lanes, so that one fills the other's idle core.
# Nothing runs beside a job: ranks that wait would yield their cores to it, even at idle priority.
first_lane=(model sim format tidy)
second_lane=(warnings)
job_stages=(check toolkit counts abi sanitizers openmpi openfoam minimal dist)
# The second lane goes on to do the compiling of these.
compiled_early=(check sanitizers openmpi minimal)

packages=(
    autoconf automake libtool make pkg-config gcc g++ gfortran cmake git python3
    mpich libmpich-dev uthash-dev check locales libfftw3-dev
    clang clang-format clang-tidy libomp-dev shellcheck abigail-tools
    libsimgrid-dev spin valgrind openmpi-bin libopenmpi-dev libpetsc-real-dev
    libfftw3-mpi-dev openfoam openfoam-examples libgomp-plugin-nvptx1
)

jobs=$(nproc)
strict='-Wall -Wextra -Wconversion -Werror'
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
    if [[ ! -f $copy/Makefile ]]; then
        cp -aT "$work/source" "$copy"
        (cd "$copy" && ./configure --quiet "$@")
    fi
    cd "$copy" || return
}

# For a copy that is built once, and need not be the README's.
enter_quick_copy() {
    enter_copy "$@" --disable-dependency-tracking
}

# build_and_check [VARIABLE=VALUE...]: compiles on every core, but runs one test at a time.
build_and_check() {
    make -s -j"$jobs" check "$@" TESTS= >/dev/null
    [[ -z ${compile_only-} ]] || exit 0
    make -s check "$@"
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
    files '*.[ch]' '*.cpp' '*.cu' | xargs clang-format --dry-run --Werror
    files | xargs grep -lE '^#!/bin/(ba)?sh|^# shellcheck shell=' |
        xargs shellcheck --exclude=SC1091
}

# Some of gcc's warnings come from its optimiser, so they take a real build. Later stages reuse it.
stage_warnings() {
    files 'src/*.c' | xargs grep -l '^#include <petsc' |
        each_c_file gcc "$strict" -O2 -S -o /dev/null {}
    enter_copy default
    make -s -j"$jobs" all noinst_PROGRAMS= WARNING_CFLAGS="$strict"
}

stage_tidy() {
    # Without carets, clang does not count the warnings that it suppressed in system headers.
    local quiet=-fno-caret-diagnostics
    files 'src/*.c' |
        each_c_file clang-tidy --quiet "'--checks=clang-diagnostic-*'" {} -- $quiet "$strict"
    files '*.c' ':!src' | each_c_file clang-tidy --quiet {} -- $quiet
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

# Debian's main archive has no CUDA toolkit. Where none is installed, the check stage has skipped
# its test, so this one gets a toolkit from conda-forge.
stage_toolkit() {
    PATH=$PATH${CUDA_HOME:+:$CUDA_HOME/bin}:/usr/local/cuda/bin
    if ! command -v nvcc; then
        if ! command -v micromamba; then
            echo "Skipped: with neither nvcc nor micromamba, the CUDA example is not compiled."
            return
        fi
        export CUDA_HOME=$work/cuda
        micromamba create --quiet --yes --prefix "$CUDA_HOME" --override-channels \
            --channel conda-forge cuda-nvcc-impl=13.0 cuda-cudart-dev
    fi
    enter_copy default
    build_and_check check_PROGRAMS= TESTS=tests/device/toolkit.sh | tee "$work/toolkit.out"
    grep -q '^PASS' "$work/toolkit.out"
}

stage_abi() {
    enter_copy default
    make -s -j"$jobs" abi-check
}

stage_model() {
    enter_quick_copy models
    make -s check-model
}

stage_sim() {
    enter_quick_copy models
    make -s -j"$jobs" check-sim
}

stage_counts() {
    enter_copy default
    make -s -j"$jobs" check-counts
}

stage_sanitizers() {
    local flags="-fsanitize=address,undefined -fno-sanitize-recover=all"
    # hwloc's PCI plugin leaks inside MPI_Init. Without it, only broken contexts need excusing.
    export HWLOC_COMPONENTS=-pci
    export ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
    enter_quick_copy sanitizers --disable-static FCFLAGS="-O1 -g" LDFLAGS="$flags" \
        CFLAGS="-O1 -g1 -fno-omit-frame-pointer $flags"
    TEST_QUICK=1 build_and_check
}

enter_openmpi_copy() {
    enter_quick_copy openmpi --disable-static --with-petsc MPICC=mpicc.openmpi CFLAGS=-Og FCFLAGS=-Og
}

stage_openmpi() {
    enter_openmpi_copy
    TEST_QUICK=1 build_and_check
}

# Debian's OpenFOAM is built on Open MPI.
stage_openfoam() {
    enter_openmpi_copy
    make -s -j"$jobs" check-openfoam CASES=cavity
}

# No shared library, and nothing that only Linux has.
stage_minimal() {
    local programs
    programs=$(echo tests/channel/{conformance,memory} tests/shm/shared_memory \
        tests/statistics/statistics)
    enter_quick_copy minimal --disable-shared --disable-linux-features \
        CFLAGS="-O0 -Werror=unused" FCFLAGS=-O0
    TEST_QUICK=1 TEST_RANKS=3 build_and_check check_PROGRAMS="$programs" \
        TESTS="$programs $(echo tests/packaging/{cmake,pkg-config,symbols}.sh)"
}

# The tarball holds all that git does, so only some tests of the installation need to run again.
stage_dist() {
    local tracked
    tracked=$(files ':!.*')
    enter_copy default
    make -s -j"$jobs" distcheck \
        DISTCHECK_CONFIGURE_FLAGS='--quiet CFLAGS=-O0 FCFLAGS=-O0' \
        check_PROGRAMS=doc/generate/settings check_LTLIBRARIES= \
        TESTS="$(echo tests/packaging/{generated-pages,manual,pkg-config,symbols}.sh)"
    if grep -vxFf <(tar -tzf pexch-*.tar.gz | cut -d/ -f2-) <<<"$tracked"; then
        echo "These files are in git and not in the tarball."
        return 1
    fi
}
