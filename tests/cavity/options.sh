#!/bin/sh
# The cavity says once what is wrong with its command line, before it runs or touches a file.
# shellcheck disable=SC2154 # make sets top_srcdir.
. "$top_srcdir/tests/cavity/common.sh"

# refuses TEXT ARGUMENT...
refuses() {
    text=$1
    shift
    status=0
    cavity 2 "$@" >out 2>err || status=$?
    [ $status -eq 2 ] || fail "$* ended with status $status"
    [ "$(grep -cF -- "$text" err)" -eq 1 ] || fail "$* did not say '$text' once: $(cat err)"
    ! grep -q '^t = ' out || fail "$* ran all the same"
}

cavity 2 --help >out
[ "$(grep -c -- '--profile FILE' out)" -eq 1 ] || fail "--help printed: $(cat out)"

echo precious >kept.svg
refuses 'cannot write "missing/u.txt"' --picture kept.svg --profile missing/u.txt
[ "$(cat kept.svg)" = precious ] || fail "a refused run changed the old picture"
refuses '--cells takes a number from 8 to 512, not "7"' --cells 7

if [ -z "${TEST_QUICK:-}" ]; then
    refuses 'cannot write "."' --profile .
    refuses '--tracers takes a whole number' --tracers 2.5
    refuses '--time takes a number' --time nan
    refuses "'--cell-size'" --cell-size 3
    refuses 'unexpected "32"' 32
    refuses 'both same' --picture same --profile same
fi
[ ! -e cavity.svg ] || fail "a refused run left a picture"

if [ -c /dev/full ]; then
    ! cavity 1 --cells 8 --time 0.1 --tracers 0 --profile /dev/full 2>err ||
        fail "a full disk passed unnoticed"
    grep -q 'cannot write "/dev/full"' err || fail "a full disk gave: $(cat err)"
    grep -q '</svg>' cavity.svg || fail "the picture was lost with the profile"
fi
