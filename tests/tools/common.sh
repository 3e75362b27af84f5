# shellcheck shell=sh
# Sourced by the tests of the tools, which then run in a folder of their own.
set -eu

# shellcheck disable=SC2034,SC2154 # Automake sets the folders, and the tests use the others.
data=$abs_top_srcdir/doc/data frozen=$abs_top_srcdir/tests/tools/frozen.pattern
# shellcheck disable=SC2154
PATH=$abs_top_builddir:$abs_top_builddir/tests/tools:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*"
    head -c 20000 out err
    exit 1
}

# run STATUS COMMAND...: leaves the command's output in the files out and err.
run() {
    expected=$1 status=0
    shift
    echo "+ $*"
    "$@" >out 2>err || status=$?
    [ "$status" = "$expected" ] || fail "the status is $status, not $expected"
}

# has FILE TEXT...
has() {
    file=$1
    shift
    for text; do
        grep -qF -e "$text" "$file" || fail "$file lacks: $text"
    done
}

# matches COUNT FILE EXPRESSION: that many lines match.
matches() {
    [ "$(grep -cE -e "$3" "$2")" = "$1" ] || fail "$2 does not have $1 lines like: $3"
}
