#!/bin/sh
# Every complete program in the README and the manual compiles against the installation and, where
# the page shows its output, prints that. Every link between the pages leads to a file.
# shellcheck disable=SC2046,SC2086,SC2154 # Flags are lists of words; make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

awk -f "$top_srcdir/tests/packaging/programs.awk" "$top_srcdir/README" "$top_srcdir"/doc/*.md
[ -f README-1.out ] || fail "the README shows no program with its output"

for source in *.c *.cpp *.f90; do
    [ -f "$source" ] || continue
    program=${source%.*}
    case $source in
    *.c) compiler="$MPICC -std=c11 -Wall -Wextra -Werror" name=pexch ;;
    *.cpp) have_cxx || continue; compiler="$MPICXX -Wall -Werror" name=pexch ;;
    *.f90) [ "$FC" != no ] || continue; compiler=$FC name=pexch-fortran ;;
    esac
    echo "== $source"
    $compiler "$source" $LDFLAGS -Wl,-rpath,"$libdir" $(package --static --cflags --libs $name) \
        -o "$program"
    if [ -f "$program.out" ]; then
        # Lines of different ranks come in any order.
        "$LAUNCH" "$(cat "$program.ranks")" "./$program" >printed
        sort -o printed printed
        sort "$program.out" | diff -u - printed || fail "$source prints something else"
    fi
done

# shellcheck disable=SC2016 # The backquotes are a fence of Markdown.
for page in "$top_srcdir/README" "$top_srcdir"/doc/*.md; do
    for target in $(sed '/^```/,/^```/d' "$page" | grep -o '\]([^):#]*[)#]' | tr -d ']()#'); do
        [ -e "$(dirname "$page")/$target" ] || fail "$page links to $target, which does not exist"
    done
done
