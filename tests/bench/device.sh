#!/bin/sh
# pexch-bench device. It ends the job on a wrong result, from pexch or the expert.
. "${top_srcdir:?}/tests/device/common.sh"
. "$top_srcdir/tests/bench/checks"

# A rank that is its own neighbour, one neighbour, and two; on three ranks the pencils are unequal.
bench 1 device
prints 1 '^GPU +[^ ]'
prints 4 '^ +[48] +1 +[15]( +[0-9.]+){3} '
prints 2 '^ +(8|16)( +[0-9.]+){3} +[-0-9.]+$'
bench 2 device --json --blocks 4,17 --width 2 --fields 3 --sides 5
prints 2 '"width": 2, "fields": 3,'
divides ratio expert_us pexch_us
bench 3 device --blocks 2,5 --sides 3,7
ends_with 2 1 device --blocks 3 --width 2
complains '--blocks must be at least 4'
ends_with 2 1 device --fields 6
complains '--fields must be'

# rigged_gpu.c says what these variables do.
program=${top_builddir:?}/tests/bench/rigged_gpu
export RIGGED_NAME='a stand-in'
bench 3 device --sides 4
prints 1 'stand-in and no GPU, so the times mean nothing'
prints 1 '^ +4( +[0-9.]+){3} +-$'
prints 1 '^Ranks a GPU +2$'
prints 0 Halos
for choice in '0 takes GPU 0' '1 takes GPU 1' '2 takes GPU 0'; do
    complains "rank $choice"
done

export RIGGED_NAME='Some Card'
bench 1 device --json --blocks 64 --sides 4
prints 1 '"gpu": "Some Card"'
prints 1 '"side": 64, "width": 1, "fields": 5,.*"target": 3}'
prints 2 '"target": 1}'
prints 0 stand-in

# Usage: refuses VARIABLE=VALUE COMPLAINT
refuses() (
    export "${1?}"
    ends_with 1 2 device --blocks 4 --fields 2
    complains "$2"
)
refuses RIGGED_GPUS=0 'cannot use a GPU: the CUDA driver finds none'
# The first upload is checked against the formula, and the second in a timed round.
refuses RIGGED_UPLOAD=1 "the expert's version left a wrong value"
refuses RIGGED_UPLOAD=2 "the expert's version left a wrong value"
refuses RIGGED_LAZY=1 'pexch left a wrong value'
