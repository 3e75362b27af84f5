#!/bin/sh
# The example builds against the installed module and against its installed source. The module has
# the header's names and values, and its library exports no others.
# shellcheck disable=SC2046,SC2086,SC2154 # Flags are lists of words; make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

example=$top_srcdir/doc/examples/fortran/heat.f90
LDFLAGS="$LDFLAGS -Wl,-rpath,$libdir"
static=
[ -f "$libdir/libpexch-fortran.so" ] || static=--static

# Ten steps of (1 2 1)/4 leave C(20, 10) / 4^10 in the middle.
expect_heat() {
    output=$("$LAUNCH" "$1" ./heat)
    [ "$output" = "total 1.000000, peak 0.176197" ] || fail "heat printed: $output"
}

$FC "$example" $LDFLAGS $(package $static --cflags --libs pexch-fortran) -o heat
expect_heat 3

# What a compiler does to the caller's arrays depends on how far it optimises the caller.
expect_calls() (
    mkdir "calls$1"
    cd "calls$1" || exit
    $FC "$1" "$top_srcdir/tests/fortran/calls.f90" $LDFLAGS \
        $(package $static --cflags --libs pexch-fortran) -o calls
    "$LAUNCH" 2 ./calls 2
)
# The optimiser takes as long as the rest of this test.
expect_calls -O2 &
optimised=$!
expect_calls -O0

$FC -fdefault-integer-8 "$top_srcdir/tests/fortran/wide.f90" $LDFLAGS \
    $(package $static --cflags --libs pexch-fortran) -o wide
"$LAUNCH" 2 ./wide

# Every name in the header must be in the module, and each constant must have its value.
# Axes count from 1 in Fortran.
header=$includedir/pexch.h
names=$(grep -v '^ *\(/\?\*\|#\)' "$header" | grep -o 'pexch_[a-z0-9_]*' | sort -u |
    grep -Ev '^pexch_(status|type|op|device_support)$')
constants=$(sed 's|/\*.*||; /^ *\*/d' "$header" | grep -o 'PEXCH_[A-Z0-9_]*' | sort -u |
    grep -Evx 'PEXCH_(H|FIELD_(STAGGERED|DEPTH|SKIP_LOW|SKIP_HIGH))')
{
    printf 'use pexch, only: %s\n' $names $constants
    echo 'use pexch, only: PEXCH_FIELD_STAGGERED, PEXCH_FIELD_DEPTH'
    echo 'use pexch, only: PEXCH_FIELD_SKIP_LOW, PEXCH_FIELD_SKIP_HIGH'
    printf "print '(i0)', %s\n" $constants 'PEXCH_FIELD_STAGGERED(3)' 'PEXCH_FIELD_DEPTH(5)' \
        'PEXCH_FIELD_SKIP_LOW(2)' 'PEXCH_FIELD_SKIP_HIGH(6)'
    echo end
} >names.f90
{
    printf '#include <pexch.h>\n#include <stdio.h>\nint main(void) {\n'
    printf 'printf("%%d\\n", (int)%s);\n' $constants \
        'PEXCH_FIELD_STAGGERED(2)' 'PEXCH_FIELD_DEPTH(5)' \
        'PEXCH_FIELD_SKIP_LOW(1)' 'PEXCH_FIELD_SKIP_HIGH(5)'
    echo '}'
} >names.c
$FC names.f90 $LDFLAGS $(package $static --cflags --libs pexch-fortran) -o names-fortran
$MPICC names.c $(package --cflags pexch) -o names-c
[ "$(./names-fortran)" = "$(./names-c)" ] || fail "a constant differs from that of pexch.h"

cat >variable.f90 <<END
use pexch
type(pexch_message) :: message
integer, target :: a(2) = 0
message = pexch_message(0, a)
end
END
sed 's/(0, a)/(0, 2*a)/' variable.f90 >expression.f90
$FC -c variable.f90 $(package --cflags pexch-fortran)
! $FC -c expression.f90 $(package --cflags pexch-fortran) 2>/dev/null ||
    fail "a message can be made of a temporary"
sed 's/message(0, /source(/; s/(pexch_message)/(pexch_field)/' variable.f90 >source.f90
sed 's/source(a)/source(2*a)/' source.f90 >expression.f90
$FC -c source.f90 $(package --cflags pexch-fortran)
! $FC -c expression.f90 $(package --cflags pexch-fortran) 2>/dev/null ||
    fail "a source can be made of a temporary"

if [ -z "$static" ]; then
    ! nm -DP --defined-only "$libdir/libpexch-fortran.so" |
        grep -Eiv '^(pexch_fortran_|_*pexch_(mod|mp)_)' || fail "these are exported by accident"
fi

cd "$(dirname "$(find "$scratch/root" -name pexch.F90)")" || exit
header=$(sed -n 's/^CFI_HEADER = //p' "$top_builddir/Makefile")
$MPICC -c ./*.c -DPEXCH_CFI_HEADER="\"$header\"" $(package --cflags pexch)
$FC pexch.F90 "$example" ./*.o $LDFLAGS $(package $static --libs pexch) -o heat
expect_heat 1
wait $optimised
