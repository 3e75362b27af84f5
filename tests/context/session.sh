#!/bin/sh
# A communicator from an MPI session serves as any other, on both links.
set -eu
for shm in auto off; do
    output=$(PEXCH_SHM=$shm "$LAUNCH" 2 tests/context/session)
    echo "$output"
    case $output in
    "no sessions"*) exit 77 ;;
    esac
    [ "$(echo "$output" | grep -cx 'sum 21')" -eq 2 ]
done
