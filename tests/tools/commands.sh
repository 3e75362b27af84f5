#!/bin/sh
# What all tools share, and pexch-info.
. "${abs_top_srcdir:?}/tests/tools/common.sh"

for tool in pexch-info pexch-report pexch-bench; do
    run 0 $tool --version
    matches 1 out "^$tool [0-9]+\.[0-9]+\.[0-9]+$"
    run 0 $tool -h
    has out "Usage: $tool"
    run 2 $tool --nonsense
    has err 'unknown option "--nonsense"' "$tool --help"
done

# The man pages and the manual name every option.
for command in pexch-info pexch-report "pexch-bench exchange" "pexch-bench replay" \
    "pexch-bench known" "pexch-bench solve" "pexch-bench device" \
    "pexch-bench tune" "pexch-bench halo" "pexch-bench spmv" "pexch-bench collectives"; do
    # shellcheck disable=SC2086 # A tool and its subcommand.
    run 0 $command --help
    has out "Usage: $command"
    sed 's/\\-/-/g' "$abs_top_srcdir/doc/man/${command%% *}.1" >page
    sed -n 's/^  \(--[a-z-]*\).*/\1/p' out | while read -r option; do
        has page "$option"
        has "$abs_top_srcdir/doc/tools.md" "$option"
    done
done
run 0 pexch-bench --help
matches 6 out '^  (exchange|replay FILE|tune FILE|halo|spmv FILE|collectives) '

run 0 pexch-info
has out PEXCH_ALGORITHM=auto PEXCH_MAX_COMMS_SIZE=8MiB 'auto|off'
matches 1 out '^MPI  +[A-Za-z].*[0-9]'
matches 0 out '^    .{77}'
run 0 env PEXCH_ALGORITHM=' NBX ' pexch-info --json
has out '"variable": "PEXCH_ALGORITHM", "value": "nbx", "default": "auto"'
run 1 env PEXCH_SHM=maybe pexch-info
has err PEXCH_SHM maybe
run 0 env PEXCH_ALGORITM=nbx pexch-info
has err PEXCH_ALGORITHM

echo precious >kept
run 0 env PEXCH_TRACE=kept PEXCH_STATS=kept pexch-info
has out PEXCH_TRACE=kept
has kept precious

run 1 sh -c 'pexch-info >/dev/full'
has err 'standard output'
