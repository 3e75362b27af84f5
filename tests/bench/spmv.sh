#!/bin/sh
# pexch-bench spmv: checksums against values from awk and from pencil and paper.
. "${top_srcdir:?}/tests/bench/checks"

# Each stored entry (i, j) of a symmetric pattern without a diagonal adds i + j.
mesh=$top_srcdir/doc/data/pitzdaily.mtx
sum=$(awk '!/^%/ && seen++ { sum += $1 + $2 } END { printf "%.17g", sum }' "$mesh")
bench 1 spmv "$mesh"
prints 1 "^checksum $sum\$"
bench 2 spmv "$mesh" --json --changes
prints 1 "\"checksum\": $sum,"
prints 1 '"rows": 12225, "columns": 12225, "entries": 48340, "ghosts": [1-9]'
prints 1 '^  "saved_percent": [1-9][0-9]\.'
prints 1 '"change": "[0-9.]+e-13"'
bench 1 spmv "$mesh" --changes
prints 1 '^ +1 .* 0\.0$' # a byte more than the vector, which is not -0.0 %

# More ranks than rows or columns. x is (1, 2, 3), and then (1).
matrix square 'integer symmetric' '3 3 4' '1 1 4' '2 1 -1' '3 2 25' '3 3 7'
bench 5 spmv - <"$work/square"
prints 1 '^checksum 147$'
matrix tall 'real general' '8 1 3' '1 1 0.5' '4 1 2' '8 1 -0.25'
bench 5 spmv "$work/tall"
prints 1 '^checksum 2.25$'
ends_with 1 2 spmv "$work/tall" --changes
complains 'needs a square matrix'

# y is (1e16, 0.1, -1e16), whose sum in plain arithmetic is 0.
matrix cancelling 'real general' '3 4 3' '1 4 25e14' '2 1 0.1' '3 2 -5e15'
bench 3 spmv "$work/cancelling"
prints 1 '^checksum 0.10000000000000001$'

matrix empty 'pattern general' '0 0 0'
bench 2 spmv "$work/empty"
prints 1 '^checksum 0$'

# Rounding in every row, and still the same digits on any number of ranks.
awk 'BEGIN {
    print "%%MatrixMarket matrix coordinate real general\n200 200 2000"
    for (k = 0; k < 2000; k++)
        printf "%d %d %.17g\n", k * 7 % 200 + 1, (k * k + int(k / 200)) % 200 + 1, sin(k) * 10 ^ (k % 9)
}' >"$work/rounded"
bench 1 spmv "$work/rounded"
serial=$(sed -n 's/^checksum //p' "$work/out")
awk -v found="$serial" 'NR > 2 { sum += $3 * $2 } END { exit (found / sum - 1) ^ 2 > 1e-22 }' \
    "$work/rounded" || fail "awk finds another checksum"
bench 3 spmv "$work/rounded"
prints 1 "^checksum $serial\$"

head -n 100 "$mesh" >"$work/short"
ends_with 1 3 spmv "$work/short"
complains 'short: line 100: the file ends after 97 of its 24170 entries'
prints 0 checksum
ends_with 1 2 spmv "$work/absent"
complains 'absent: No such file'
