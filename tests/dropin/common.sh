# shellcheck shell=sh disable=SC2154 # make sets the folders.
# Sourced by the tests of the drop-in.
. "$abs_top_srcdir/tests/tools/common.sh"

solver=$abs_top_builddir/tests/dropin/solver
# shellcheck disable=SC2034
sources=$abs_top_srcdir/tests/dropin \
    link_dropin="${LDFLAGS-} -L$abs_top_builddir/.libs -Wl,-rpath,$abs_top_builddir/.libs -lpexch-mpi"
export PEXCH_STATS=stats TEST_TIMEOUT=100
# A sanitizer's runtime would otherwise insist on being the first library.
export ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0"

# play RANKS SCENE [VARIABLE=VALUE...]
play() {
    ranks=$1 scene=$2
    shift 2
    rm -f stats
    run 0 env "$@" "$LAUNCH" "$ranks" pexch-run "$solver" "$scene"
    cat stats >>out
}

# counted CALL CALLS TAKEN_OVER [MESSAGES BYTES], over all ranks
counted() {
    matches 1 stats "^MPI_$1 +$2 +$3 +${4-}${5:+ +$5 }"
}

# passed CALL COUNT REASON
passed() {
    matches 1 stats "^MPI_$1 +$2  $3"
}

# fails COMMAND...: the job ends with an error, and not by the launcher's time-out.
fails() {
    echo "+ $*"
    status=0
    "$@" >out 2>err || status=$?
    case $status in 0 | 124 | 137 | 139) fail "the status is $status" ;; esac
}
