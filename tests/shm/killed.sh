#!/bin/sh
# A rank killed in mid-exchange ends the job, and nothing of pexch's stays in /dev/shm.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$1"
    exit 1
}

status=0
TEST_TIMEOUT=60 "$LAUNCH" 3 tests/shm/victim >"$work/output" || status=$?
cat "$work/output"
[ "$status" -ne 0 ] || fail "the job succeeded"
[ "$status" -ne 124 ] || fail "the job hung"
! grep -q '^survived' "$work/output" || fail "an exchange completed without a rank"
[ "$(grep -c '^process ' "$work/output")" -eq 3 ] || fail "the job ended too early"

sed -n 's/^before //p' "$work/output" | sort -u >"$work/before"
sed -n 's/^after //p' "$work/output" | sort -u | comm -13 "$work/before" - >"$work/ours"
[ -s "$work/ours" ] || [ "${HAVE_SHARED_MEMORY:-yes}" = no ] ||
    fail "the context used no shared memory"
while read -r file _; do
    [ ! -e "$file" ] || fail "$file is left"
done <"$work/ours"

# An unnamed file lasts as long as a process maps it.
sed -n 's/^process //p' "$work/output" | while read -r process; do
    tries=0
    while grep -qs /dev/shm/ "/proc/$process/maps"; do
        tries=$((tries + 1))
        [ "$tries" -lt 100 ] || fail "process $process is still there"
        sleep 0.1
    done
done
