#!/bin/sh
# pexch-bench solve: iteration counts that theory gives, and matrices that it must refuse.
. "${top_srcdir:?}/tests/bench/checks"

mesh=$top_srcdir/doc/data/pitzdaily.mtx
bench 2 solve "$mesh" --json --rows 500,30
prints 1 '"matrix": "the shifted Laplacian of a graph"'
prints 1 '"rows_a_rank": 500, "ghosts": [1-9].*"target": 1\.(2|19)'
prints 1 '"rows_a_rank": 30, "ghosts": [1-9].*"target": null'
prints 2 '"error": [0-9.]+e-(09|1[0-9])'
awk -F '[:,] ' '/"mpi_us"/ {
    mpi = $10 < $12 ? $10 : $12; pexch = $14 < $16 ? $14 : $16
    wrong += ($18 * pexch / mpi - 1) ^ 2 > 1e-20
} END { exit wrong }' "$work/out" || fail "the ratio is not that of each side's faster way"
bench 1 solve "$mesh"
prints 1 '^ +12225 +0 +[0-9]+( +[0-9.]+){5} +-$'

# Conjugate gradients take as many iterations as the matrix has distinct eigenvalues. A ring of six
# has four. On 3 ranks each has two neighbours.
matrix ring 'pattern symmetric' '6 6 6' '2 1' '3 2' '4 3' '5 4' '6 5' '6 1'
bench 3 solve - <"$work/ring"
prints 1 '^ +2 +2 +4 '
# Copies add no eigenvalue. The ranks split the middle one, and each sends rows that lie apart.
bench 2 solve "$work/ring" --rows 9
prints 1 '^ +9 +2 +4 '
# Its first two rows.
bench 2 solve "$work/ring" --rows 1
prints 1 '^ +1 +1 +2 '

# Both triangles, an entry in two parts, the sign of a pressure equation, and a rank without rows.
matrix negative 'real general' '2 2 5' '1 1 -4e200' '1 2 1e100' '2 1 5e99' '2 1 5e99' '2 2 -3'
bench 3 solve "$work/negative" --json
prints 1 '"matrix": "negative definite"'
prints 1 '"iterations": 2,'

# Usage: refuses CAUSE KIND LINE...
refuses() {
    cause=$1
    shift
    matrix bad "$@"
    ends_with 1 2 solve "$work/bad" --json
    complains "bad: $cause"
    prints 0 '^\{'
}
refuses 'the matrix must be square' 'real general' '2 3 1' '1 1 2'
refuses 'the matrix must be square and not empty' 'real general' '0 0 0'
refuses 'the matrix is not symmetric: entry (2, 1)' 'real general' '2 2 3' '1 1 2' '2 1 1' '2 2 2'
refuses 'the matrix is not definite: its diagonal is 0 in row 2' 'real symmetric' '2 2 1' '1 1 2'
refuses 'the matrix is not definite: its diagonal changes sign in row 2' 'real symmetric' \
    '2 2 2' '1 1 2' '2 2 -2'
refuses 'the matrix is not definite, as iteration' 'real symmetric' '2 2 3' '1 1 1' '2 1 3' '2 2 1'
refuses 'the matrix is singular' 'real symmetric' '2 2 3' '1 1 1' '2 1 -1' '2 2 1'
refuses 'line 3: the file ends after 1 of its 2 entries' 'real symmetric' '2 2 2' '1 1 2'
ends_with 2 1 solve "$mesh" --rows 0
complains '--rows must be a list'

export PEXCH_SHM=off
bench 2 solve "$mesh" --rows 500
prints 1 '^ +500 .* 0\.97$'
