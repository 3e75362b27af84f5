#!/bin/sh
# shellcheck disable=SC2154 # make sets top_builddir.
set -eu
for ranks in ${TEST_RANKS:-1 2 4}; do
    "$LAUNCH" "$ranks" "$top_builddir/tests/migration/solvers"
done
