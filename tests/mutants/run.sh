#!/bin/sh
# Usage, in a configured copy of the tree that it may damage: run.sh
set -eu

# By way of the test's log, since `make check` would build every test.
passes() {
    # shellcheck disable=SC2086 # It is a list of targets.
    $MAKE -s "$1" ${needs-} >build.log 2>&1 || { cat build.log && exit 1; }
    log=${1%.sh}.log
    rm -f "$log"
    TEST_QUICK=1 TEST_TIMEOUT=30 $MAKE -s "$log" >check.log 2>&1 || { cat check.log && exit 1; }
    grep -q '^:test-result: PASS' "${1%.sh}.trs"
}

# mutant FAULT FILE SED_COMMAND TEST: the test must pass without the fault, and fail with it.
mutant() {
    passes "$4" || { echo "FAIL: $4 fails without any fault" && exit 1; }
    cp "$2" original
    sed "$3" original >"$2"
    ! cmp -s original "$2" || { echo "FAIL: $3 changes nothing in $2" && exit 1; }
    ! passes "$4" || { echo "FAIL: $4 misses that $1" && exit 1; }
    echo "$4 notices that $1:"
    grep -E -m 1 'FAILED|WARNING|timeout|stand-in' "$log" | cut -c 1-200
    cp original "$2"
}

mutant "NBX rounds share a key" src/channel/exchange.c \
    's/px_call_take_key(request)/request->key = px_key(PX_KEY_CALL, 0)/' tests/channel/timing
mutant "a chunk starts a byte early" src/message/chunks.c \
    's/chunks->data += bytes;/chunks->data += bytes - chunks->sending;/' tests/channel/conformance
mutant "a slot is published without release" src/shm/ring.h \
    's/++writer->position, memory_order_release/++writer->position, memory_order_relaxed/' \
    tests/shm/ring_race.sh
mutant "a reader reuses a block that others still read" src/link/shared.c \
    's/is_last_use ? whole->size_class : 0/whole->size_class/' tests/stress/random
mutant "a fragment lands one place off" src/message/fragments.c \
    's/receipt.data + offset,/receipt.data + offset - (offset > 0),/' tests/message/known_sizes
mutant "the doorbell is never rung" src/link/rings.c \
    's/^ *ring_doorbell(engine, link);/;/' tests/channel/conformance
mutant "envelopes over MPI are handed on out of order" src/link/wire.c \
    's/turns_to_wait(buffer) == 0/true/' tests/stress/random

needs='device-double tests/device/fields'
mutant "messages leave before the kernel has packed them" src/schedule/device.c \
    's/!is_alone && await_pending(run)/!is_alone/' tests/device/fields.sh
mutant "a launch overtakes the upload of its tasks" src/device/gpu.c \
    's/px_gpu_await_stream(request, gpu, NULL)/true/' tests/device/fields.sh
mutant "a run overtakes the last one's work on another stream" src/schedule/device.c \
    's/return !state->pending || px_gpu_follow/return true || px_gpu_follow/' tests/device/fields.sh
mutant "the kernel has one thread too many" src/device/kernel.cu \
    's/thread >= launch.n_threads/thread > launch.n_threads/' tests/device/fields.sh
mutant "threads race to add into one entry" src/schedule/device_image.c \
    's/program->is_independent\[step\]/true/' tests/device/fields.sh
mutant "a sum keeps the GPU's own NaN" src/device/kernel.cu \
    's/if (!is_nan(of, result))/if (true)/' tests/device/fields.sh
