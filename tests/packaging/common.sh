# shellcheck shell=sh disable=SC2034,SC2154 # The variables come from make and go to the tests.
# Moves a copy of the staged installation out of the checkout, and enters an empty folder beside it.
set -eu
. "${top_srcdir:?}/tests/support/verdicts.sh"

# As pkg-config would answer had the installation been made where it now lies.
package() {
    PKG_CONFIG_LIBDIR=$pkgconfigdir pkg-config --define-variable=libdir="$libdir" \
        --define-variable=includedir="$includedir" "$@"
}

# Rank r sends r + 1 copies of r + 1 to the next rank: 1 + 4 + 9 on three ranks.
expect_ring() {
    output=$("$LAUNCH" 3 "$1")
    [ "$output" = "pexch $version: 14" ] || fail "$1 printed: $output"
}

have_cxx() {
    [ -n "$MPICXX" ] && $MPICXX --version >/dev/null 2>&1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -PR "$top_builddir/tests/packaging/staged" "$scratch/root"
cp -R "$top_srcdir/tests/packaging/consumer" "$scratch/consumer"
chmod -R u+w "$scratch"
mkdir "$scratch/work"
cd "$scratch/work"

# shellcheck disable=SC1091 # Written by make.
. "$scratch/root/settings"
bindir=$scratch/root$bindir
libdir=$scratch/root$libdir
includedir=$scratch/root$includedir
pkgconfigdir=$scratch/root$pkgconfigdir
