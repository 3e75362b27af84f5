#!/bin/sh
# All code in doc/migration.md is in a test of this folder, but for its layout. A comment on a line
# of its own may stand for code that the page leaves out.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu
cd "$top_srcdir/tests/migration"

awk '
function squeezed(line) {
    gsub(/[ \t]/, "", line)
    return line
}

function end_piece() {
    if (piece != "" && !index(tested, piece)) {
        print "FAIL: no test has the code that ends at line " FNR - 1 " of " FILENAME
        failed = 1
    }
    pieces += piece != ""
    piece = ""
}

FILENAME !~ /\.md$/ { tested = tested squeezed($0); next }
/^```/ { end_piece(); inside = !inside; next }
/^ *(\/\*.*\*\/|!.*)$/ { end_piece(); next }
inside { piece = piece squeezed($0) }
END { exit failed || !pieces }
' recipes.c nek.inc pencils.inc ../../doc/migration.md
