#!/bin/sh
# Includes and calls point one way: a folder of src/ uses only itself and the layers listed before
# it, and no files call each other in a cycle.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu
layers='base progress shm copy device link message schedule context discovery channel collective plan'
build=$PWD
cd "$top_srcdir/src"

find . -name '*.[ch]' -exec awk -v layers="$layers" '
BEGIN {
    n = split(layers, names)
    for (i = 1; i <= n; i++)
        layer[names[i]] = i
    client["dropin"] = client["fortran"] = client["tools"] = 1
}

function refuse(why) {
    print FILENAME ":" FNR ": " why
    faults++
}

FNR == 1 {
    split(FILENAME, path, "/")
    own = path[2]
    if (!(own in layer) && !(own in client))
        refuse(own "/ is in no layer")
}

/^# *include *["<].*\// {
    split($0, part, /["<\/]/)
    used = part[2]
    if (used == "..")
        refuse("name the folder from src/, not through ..")
    else if (used == own || !(used in layer || used in client))
        next
    else if (own == "tools" && $0 ~ /"base\/values.h"/) # options read sizes as settings do
        allowed++
    else if (own == "tools" && $0 ~ /"base\/descriptor.h"/) # one way to open a file
        allowed++
    else if (own == "tools" && $0 ~ /"device\/cuda.h"/) # the benchmark is a CUDA program
        allowed++
    else if (own == "dropin" && $0 ~ /"base\/(output|c_locale).h"/) # one kind of output file
        allowed++
    else if (own in client)
        refuse(own "/ may use the public header only")
    else if (used in client || layer[used] > layer[own])
        refuse(own "/ may not use " used "/")
    else
        allowed++
}

END {
    print allowed + 0 " includes point to a lower layer"
    exit faults > 0 || allowed == 0
}' {} +

# Prints "FILE SYMBOL TYPE" for the global symbols of each of the library's objects.
symbols() {
    # shellcheck disable=SC2086 # The layers are separate words.
    find $layers -name '*.c' | while read -r file; do
        name=libpexch_la-$(basename "$file" .c).o
        object=$build/src/${file%/*}/$name
        [ -f "$object" ] || object=$build/src/${file%/*}/.libs/$name
        nm -gP "$object" | awk -v file="$file" '{ print file, $1, $2 }'
    done
}

# Prints "CALLER CALLEE SYMBOL" for each use of another file's symbol.
uses=$(symbols | awk '
    $3 == "U" { users[++n] = $1; wanted[n] = $2; next }
    { home[$2] = $1 }
    END { for (i = 1; i <= n; i++) if (wanted[i] in home) print users[i], home[wanted[i]], wanted[i] }')

echo "$uses" | awk -v layers="$layers" '
BEGIN {
    for (n = split(layers, names); n > 0; n--)
        layer[names[n]] = n
}

NF == 3 {
    split($1, caller, "/")
    split($2, callee, "/")
    if (layer[callee[1]] > layer[caller[1]]) {
        print $1 " may not use " $3 " of " $2
        faults++
    }
    checked++
}

END {
    print checked + 0 " uses of symbols were checked"
    exit faults > 0 || checked == 0
}'

# tsort names the files of a cycle, but not every tsort then fails.
cycles=$(echo "$uses" | cut -d ' ' -f 1,2 | tsort 2>&1 >/dev/null) || :
[ -z "$cycles" ] || { echo "$cycles" && exit 1; }
