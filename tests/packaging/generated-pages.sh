#!/bin/sh
# The pages that are made from the code are current, and the reference leaves out no function.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu

for page in api settings; do
    "$top_srcdir/doc/generate/page" $page | diff -u "$top_srcdir/doc/$page.md" - || {
        echo "doc/$page.md is stale: run make docs"
        exit 1
    }
done

grep -o 'pexch_[a-z0-9_]*(' "$top_srcdir/include/pexch.h" | tr -d '(' | while read -r name; do
    grep -qx "### $name" "$top_srcdir/doc/api.md" || {
        echo "$name has no comment in pexch.h"
        exit 1
    }
done
