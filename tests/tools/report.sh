#!/bin/sh
# pexch-report. The figures are worked out from frozen.pattern, or by awk.
# shellcheck disable=SC2154 # common.sh sets the paths.
. "${abs_top_srcdir:?}/tests/tools/common.sh"

run 0 pexch-report "$frozen"
has out '<h1>frozen.pattern</h1>' 'must always open' '</html>' \
    'Ranks</dt><dd>3<' 'Rounds</dt><dd>3<' 'Messages</dt><dd>5<' 'Volume</dt><dd>72.4 KiB<' \
    'Empty rounds</dt><dd>1<' 'Median message</dt><dd>16 B<' 'Largest message</dt><dd>68.4 KiB<' \
    'rank 0 &rarr; rank 1: 4 KiB in 2 messages' 'rank 2 &rarr; rank 2: 7 B in 1 message<' \
    '16 B to below 32 B: 16 B in 1 message<' 'round 3: 68.4 KiB in 2 messages' \
    '<td>0<td>4 KiB<td>68.4 KiB<td>2<td>1<' '<td>2<td>0<td>68.4 KiB<td>1<'
matches 4 out '&rarr;'
matches 0 out '<script|src=|href=|url\('
mv out first.html
run 0 pexch-report --output second.html "$frozen"
cmp first.html second.html

# As release 1.0 wrote it. Rank r of 3 sent 800 (r + 1) bytes to the next, then nothing, then r + 1
# bytes to rank 0.
run 0 pexch-report "$abs_top_srcdir/tests/tools/recorded-1.0.pattern"
has out 'Ranks</dt><dd>3<' 'Rounds</dt><dd>3<' 'Messages</dt><dd>6<' 'Empty rounds</dt><dd>1<' \
    'rank 0 &rarr; rank 1: 800 B in 1 message<' 'rank 2 &rarr; rank 0: 2.35 KiB in 2 messages' \
    '>Recorded by pexch on 26 December 2026 at 11:53:42 UTC<'
matches 0 out 'by name|Unix'

# Recorded in version 2. Rank r of 3 sent r + 1 bytes to rank 0 on a channel; updated two ghosts of
# the next rank with 1 and with 3 doubles, and accumulated 1; swapped 800 bytes with rank 1 - r, if
# there is one; and sent 10 (r + 1) bytes to the next rank on a neighbour channel.
run 0 pexch-report "$abs_top_srcdir/tests/tools/recorded-2.pattern"
has out '>Recorded by pexch on 26 December 2026 at 20:'
sed -n "s/^<tr><td class='left name'>//p" out | sed 's/<[^>]*>/ /g; s/  */ /g; s/ $//' >rows
diff - rows <<'END'
 pexch_exchange_buf known 1 2 800 B 1.56 KiB 83.9%
 halo of p plan 3 9 26 B 240 B 12.6%
 no name neighbors 1 3 20 B 60 B 3.1%
 &#60;b&#62;drops&#60;/b&#62; #1\x0a channel 1 3 2 B 6 B 0.3%
END
matches 4 out '^<figure>'
sed -n '/^<figure>.*halo of p/,/<.figure>/p' out >map
has map 'rank 1 &rarr; rank 0: 64 B in 2 messages' 'rank 0 &rarr; rank 1: 16 B in 1 message<'
matches 6 map '&rarr;'

awk 'BEGIN { print "version 2\nranks 2"; for (i = 1; i <= 5000; i++) print "round known n" i "\n0 1 " i }' >many
run 0 pexch-report many
matches 24 out '^<figure>'
matches 2 out '<bdi>n4977<'
has out '<em>4,976 more</em><td><td>4,976<'

large=$data/motorbike-halo-1024.pattern
run 0 pexch-report - <"$large"
matches "$(awk '/^[0-9]/ && !seen[int($1 / 8), int($2 / 8)]++ { n++ } END { print n }' "$large")" \
    out '&rarr;'
busiest=$(awk '/^[0-9]/ { b[$1] += $3; b[$2] += $3 } END { for (r in b) print b[r], r }' "$large" |
    sort -rn | sed -n '1s/.* //p')
grep -m 1 '^<tr><td>' out >row
has row "<tr><td>$busiest<"

name='<img src=x onerror=alert(1)>&.pattern'
printf '# </p><script>alert("x")</script>\nranks 1\nround\n' >"$name"
run 0 pexch-report "$name"
has out '&#60;img src=x onerror=alert(1)&#62;&#38;.pattern' '&#60;script&#62;' 'No rank sends'
matches 0 out '<img|<script'

for messages in '0 0 1' '16777215 0 68719476736\n0 1 1'; do
    printf 'ranks 16777216\nround\n%b\n' "$messages" >extreme
    run 0 pexch-report extreme
    matches 0 out "='-?(nan|inf)"
done

# A failure leaves an earlier page, and the recording, as they were.
printf 'ranks 2\nround\n0 2 8\n' >bad
run 1 pexch-report bad --output second.html
has err 'bad: line 3: the destination rank'
cmp first.html second.html
cp "$frozen" copy
run 1 pexch-report copy --output ./copy
cmp "$frozen" copy
run 1 pexch-report absent
has err 'absent: No such file'
run 1 pexch-report "$frozen" --output /dev/full
has err '/dev/full: No space'
run 2 pexch-report
has err 'FILE is missing'
