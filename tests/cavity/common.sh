# shellcheck shell=sh disable=SC2154 # make sets top_builddir.
# Enters an empty folder.
set -eu

. "${top_srcdir:?}/tests/support/verdicts.sh"

# cavity RANKS ARGUMENT...
cavity() {
    job_size=$1
    shift
    "$LAUNCH" "$job_size" "$top_builddir/doc/examples/cavity/cavity" "$@"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
