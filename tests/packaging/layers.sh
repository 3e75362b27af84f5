#!/bin/sh
# Includes point one way: a folder of src/ uses only itself and the layers listed before it.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu
cd "$top_srcdir/src"

find . -name '*.[ch]' -exec awk '
BEGIN {
    n = split("base progress shm copy link message schedule context discovery channel collective plan", names)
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
