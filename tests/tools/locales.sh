#!/bin/sh
# German and Turkish write a decimal comma, and in Turkish the lower case of I is not i.
. "${abs_top_srcdir:?}/tests/tools/common.sh"

for locale in de_DE.ISO-8859-1 tr_TR.ISO-8859-9; do
    if ! localedef -i "${locale%.*}" -f "${locale#*.}" "./$locale"; then
        echo "skipped: localedef cannot make $locale"
        exit 77
    fi
    run 0 "$LAUNCH" 2 env LOCPATH="$PWD" LC_ALL="$locale" localized
done
