#!/bin/sh
# Usage, in the build directory: stress.sh
# A million random operations, then every failure under every setting.
set -eu

launch=$(dirname "$0")/../support/launch
total=${STRESS_OPERATIONS:-1000000}
seed=${STRESS_SEED:-$(date +%s)}
log=$(mktemp)
trap 'rm -f "$log"' EXIT
export TEST_TIMEOUT="${TEST_TIMEOUT:-3600}"

# Ranks, and their share in thousandths. Above 16 ranks, auto chooses among more algorithms.
for run in 1:20 2:450 3:250 4:150 5:60 8:45 11:15 20:10; do
    STRESS_SEED=$seed STRESS_OPERATIONS=$((total * ${run#*:} / 1000)) \
        "$launch" "${run%:*}" tests/stress/random >>"$log" || { cat "$log" && exit 1; }
    grep operations "$log" | tail -n 1
    seed=$((seed + 100000))
done

for setting in 0 1 2 3 4 5; do
    STRESS_SETTING=$setting "$launch" 2 tests/stress/failures
done
# Three ranks have a bystander, and a relay with a rank behind it.
STRESS_SETTING=2 CK_RUN_CASE=each_allocation_fails "$launch" 3 tests/stress/failures

awk '$2 == "operations" { sum += $1 } END { print sum, "operations matched the model" }' "$log"
