#!/bin/sh
# The shared-memory ring under ThreadSanitizer, which cannot share a build with other sanitizers.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compile() {
    ${MPICC:?} -std=c11 -O1 -g -fsanitize=thread -pthread -D_GNU_SOURCE \
        -I"${abs_top_srcdir:?}/src" -I"$abs_top_srcdir/include" -Wl,--as-needed "$@"
}

echo 'int main(void) { return 0; }' >"$work/empty.c"
if ! compile -o "$work/empty" "$work/empty.c" || ! "$work/empty"; then
    echo "ThreadSanitizer does not work here"
    exit 77
fi
compile -o "$work/ring_race" "$abs_top_srcdir/tests/shm/ring_race.c"
TSAN_OPTIONS=halt_on_error=1 timeout 120 "$work/ring_race"
