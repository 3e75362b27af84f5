# shellcheck shell=sh
# Finds the CUDA toolkit, or skips the test, and enters an empty folder.
set -eu
. "${top_srcdir:?}/tests/support/verdicts.sh"

PATH=$PATH${CUDA_HOME:+:$CUDA_HOME/bin}:/usr/local/cuda/bin
command -v nvcc || skip "no CUDA toolkit was found; set CUDA_HOME"
${MPICXX:-false} --version >/dev/null 2>&1 || skip "nvcc needs MPI's C++ compiler; set MPICXX"

# Leaves the program heat here.
build_example() {
    # shellcheck disable=SC2086 # A list of words.
    nvcc -ccbin "$MPICXX" -O2 -Werror all-warnings -Xcompiler -Wall -I"${top_srcdir:?}/include" \
        "$top_srcdir/doc/examples/cuda/heat.cu" -L"${top_builddir:?}/.libs" -lpexch \
        -Xlinker -rpath="$top_builddir/.libs" -forward-unknown-to-host-compiler $LDFLAGS -o heat
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
