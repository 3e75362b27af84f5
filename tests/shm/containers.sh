#!/bin/sh
# In a container, pexch leaves room in a small /dev/shm, and says once why shared memory is lost.
# shellcheck disable=SC2016 # The inner shells expand their own arguments.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tenant=tests/shm/tenant

fail() {
    cat "$work/output"
    echo "FAIL: $1"
    exit 1
}

skip() {
    echo "SKIP: $1"
    exit 77
}

# expect_warning CAUSE COMMAND...: an empty CAUSE stands for no warning.
expect_warning() {
    cause=$1
    shift
    "$@" >"$work/output" 2>&1 || fail "the job failed: $*"
    count=$(grep -c '^pexch: ' "$work/output" || true)
    [ "$count" -eq $((${#cause} > 0)) ] || fail "$count warnings from $*"
    grep -q "$cause" "$work/output" || fail "the warning does not say '$cause'"
}

# with_dev_shm TAKEN COMMAND...: in a private /dev/shm of 64 MiB, of which TAKEN MiB are in use.
with_dev_shm() {
    unshare --map-root-user --mount sh -ec 'mount -t tmpfs -o size=64m tmpfs /dev/shm
        head -c "$0"M /dev/zero >/dev/shm/taken; exec "$@"' "$@"
}

[ "${HAVE_SHARED_MEMORY:-yes}" = yes ] || skip "this build has no shared memory"
export CK_RUN_CASE=exchanging TEST_TIMEOUT=60

# A rank may write files of 64 MiB (or 128), and the segment is larger.
expect_warning "ulimit -f" "$LAUNCH" 3 sh -c 'ulimit -f 131072; exec "$0"' $tenant

with_dev_shm 0 true || skip "no private mount can be had"
expect_warning "" with_dev_shm 0 env CK_RUN_CASE=filling "$LAUNCH" 3 $tenant
expect_warning "too little free space" with_dev_shm 33 "$LAUNCH" 3 $tenant
expect_warning "" with_dev_shm 33 env TENANT_OPTIONS=shm=off "$LAUNCH" 3 $tenant

# MPI's own shared memory must then do without /proc and process numbers too.
set -- unshare --pid --fork --mount-proc
"$@" true || skip "no PID namespace can be had"
export UCX_TLS=self,sysv OMPI_MCA_btl_vader_single_copy_mechanism=none
# Open MPI crashes if two ranks have the same process number, so each first uses up some.
expect_warning "PID namespaces" "$LAUNCH" 3 "$@" sh -c \
    'for _ in $(seq 0 "${OMPI_COMM_WORLD_RANK:-0}"); do env true; done; "$0"; exit' $tenant
