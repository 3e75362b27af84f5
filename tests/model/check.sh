#!/bin/sh
# Checks the models with Spin: each must hold as the library has it, and fail with a part removed.
# The memory orders are read from the library's source, so weakening one there fails here.
# Usage: check.sh [SOURCE_DIRECTORY]
set -eu

models=$(cd "$(dirname "$0")" && pwd)
src=$(cd "${1:-$models/../..}/src" && pwd)
if ! command -v spin >/dev/null; then
    echo "check-model needs Spin (Debian: spin)" >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$models"/*.pml .

# order FILE TEXT: the first memory order at or after a line that holds TEXT.
order() {
    sed -n "/$2/,\$s/.*memory_order_\([a-z_]*\).*/\1/p" "$src/$1" | head -n 1 | grep . ||
        { echo "no memory order follows $2 in $src/$1" >&2 && exit 1; }
}

# expect holds|fails MODEL WHAT MACRO...: a later macro overrides an earlier one.
expect() {
    expected=$1 model=$2 what=$3
    shift 3
    for macro; do
        printf '#undef %s\n#define %s\n' "${macro%%=*}" "$(echo "$macro" | tr '=' ' ')"
    done >case.pml
    echo "#include \"$model.pml\"" >>case.pml
    spin -a case.pml >report 2>&1 || { cat report && exit 1; }
    ${MODEL_CC:-cc} -w -DSAFETY -o pan pan.c
    ./pan -n -w20 >report 2>&1 || true
    if grep -q 'errors: 0' report && ! grep -Eq 'too small|not completed' report; then
        found=holds
        detail="$(sed -n 's/^ *\([0-9.e+]*\) states, stored.*/\1/p' report) states"
    elif grep -Eq '^pan:1: (assertion violated|invalid end state)' report &&
        ! grep -q 'invalid array index' report; then
        found=fails
        detail=$(grep -Eo -m 1 'assertion violated|invalid end state' report)
    else
        found="is undecided" detail="see below"
    fi
    echo "$model, $what: $found ($detail)"
    if [ "$found" != "$expected" ]; then
        cat report
        echo "FAIL: expected that it $expected" >&2
        exit 1
    fi
}

claim=$(order shm/ring.h px_ring_claim)
publish=$(order shm/ring.h px_ring_publish)
peek=$(order shm/ring.h px_ring_peek)
consume=$(order shm/ring.h px_ring_consume)
set -- CLAIM="$claim" PUBLISH="$publish" PEEK="$peek" CONSUME="$consume"
expect holds ring "as written" "$@"
for step in CLAIM PUBLISH PEEK CONSUME; do
    expect fails ring "$step relaxed" "$@" $step=relaxed
done
expect fails ring "one slot too many claimed" "$@" OVERRUN
expect fails ring "a flag in place of the sequence" "$@" ANY_SEQUENCE
expect fails ring "a slot is acknowledged while it is read" "$@" EARLY_ACKNOWLEDGEMENT
expect fails ring "an old acknowledgement is trusted" "$@" TRUST_OLD_POSITION

ring=$(order link/rings.c 'void ring_doorbell')
answer=$(order link/rings.c 'void px_rings_answer_doorbell')
set -- RING="$ring" ANSWER="$answer"
expect holds doorbell "as written" "$@"
for step in RING ANSWER; do
    expect fails doorbell "$step relaxed" "$@" $step=relaxed
done
expect fails doorbell "not rung for a full ring" "$@" SILENT_WHEN_FULL
expect fails doorbell "rung only for the first full ring" "$@" RINGS_ONCE
expect fails doorbell "not rung for a synchronous envelope" "$@" SILENT_WHEN_SYNCHRONOUS
expect fails doorbell "not answered when taking in" "$@" NO_TAKE_IN

reuse=$(order shm/arena.h px_block_is_back)
return=$(order shm/arena.h 'px_block_return(')
set -- REUSE="$reuse" RETURN="$return"
expect holds arena "as written" "$@"
for step in REUSE RETURN; do
    expect fails arena "$step relaxed" "$@" $step=relaxed
done
expect fails arena "reuse with a loan open" "$@" ONE_RETURN
expect fails arena "returns not added atomically" "$@" SPLIT_ADDITION
expect fails arena "a block with two readers is reused" "$@" ALWAYS_SOLE
expect fails arena "a loan is doubled without account" "$@" FREE_LOAN
expect fails arena "pages are given back during a loan" "$@" RETIRE_AT_ONCE
expect fails arena "pages are given back after the last return" "$@" EARLY_LAST_RETURN

expect holds wire "as written"
expect fails wire "envelopes delivered as they come" NO_SEQUENCE
expect fails wire "a long envelope on the posted tag" LONG_IS_POSTED
expect fails wire "a synchronous envelope on the posted tag" SYNCHRONOUS_IS_POSTED
expect fails wire "a fence is lowered before the delivery" EARLY_FENCE
expect fails wire "the fence counts later probes" ANY_PROBE

expect holds schedule "as written"
expect fails schedule "even and odd runs share a tag" NO_PARITY
expect fails schedule "a new layout comes under its number" ANNOUNCED_BY_NUMBER
expect fails schedule "a number keeps its old meaning" KEEPS_OLD_MEANING
expect fails schedule "another layout is not probed for" NO_PROBE
expect fails schedule "an announced send is waited for" WAITS_FOR_ANNOUNCED

publish=$(order schedule/shm_route.h 'void px_mail_publish')
peek=$(order schedule/shm_route.h 'unsigned px_mail_peek')
set -- PUBLISH="$publish" PEEK="$peek"
expect holds mailbox "as written" "$@"
for step in PUBLISH PEEK; do
    expect fails mailbox "$step relaxed" "$@" $step=relaxed
done
expect fails mailbox "a stamp does not name its run" "$@" NO_RUN_IN_STAMP
expect fails mailbox "a run ends before its mail is decided" "$@" ENDS_UNDECIDED

expect holds nbx "3 ranks, 2 rounds at once" RANKS=3 ROUNDS=2 CHANNELS=2
expect holds nbx "3 ranks, 2 rounds back to back" RANKS=3 ROUNDS=2 CHANNELS=1
set -- RANKS=2 ROUNDS=3 CHANNELS=2
expect holds nbx "2 ranks, 3 rounds on 2 channels" "$@"
expect fails nbx "rounds share a key" "$@" SHARED_KEYS
expect fails nbx "sends not synchronous" "$@" EAGER_SENDS
expect fails nbx "barriers not queued" "$@" NO_QUEUE
expect fails nbx "nothing taken in after the barrier" "$@" NO_TAKE_IN
