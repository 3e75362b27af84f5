#!/bin/sh
# C and C++ programs build against the installation with pkg-config, shared and static, and run.
# shellcheck disable=SC2046,SC2086,SC2154 # Flags are lists of words; make sets the variables.
. "$top_srcdir/tests/packaging/common.sh"

[ "$(package --modversion pexch)" = "$version" ] || fail "pexch.pc has the wrong version"
! grep -E '^(Requires|Libs|Cflags).*mpi' "$pkgconfigdir/pexch.pc" || fail "pexch.pc names an MPI"
[ "$(cd "$includedir" && echo *.h)" = pexch.h ] || fail "pexch.h is not the one installed header"
for tool in pexch-info pexch-bench pexch-report; do
    LD_LIBRARY_PATH=$libdir:${LD_LIBRARY_PATH:-} "$LAUNCH" 1 "$bindir/$tool" --version |
        grep -F "$version" || fail "the installed $tool does not run"
done

# A library installed in /usr carries no run path, and this copy of it lies elsewhere.
grep -q rpath "$pkgconfigdir/pexch.pc" || LDFLAGS="$LDFLAGS -Wl,-rpath,$libdir"
static=--static
if ls "$libdir"/libpexch.so* >/dev/null 2>&1; then
    static=
fi

$MPICC -std=c99 -pedantic -Wall -Wextra -Werror ../consumer/ring.c $LDFLAGS \
    $(package $static --cflags --libs pexch) -o ring-c
expect_ring ./ring-c

if have_cxx; then
    $MPICXX -std=c++11 -Wall -Werror ../consumer/ring.cpp $LDFLAGS \
        $(package $static --cflags --libs pexch) -o ring-cxx
    expect_ring ./ring-cxx
fi

if [ -f "$libdir/libpexch.a" ]; then
    rm -f "$libdir"/libpexch.so*
    $MPICC ../consumer/ring.c $LDFLAGS $(package --static --cflags --libs pexch) -o ring-static
    expect_ring ./ring-static
fi
