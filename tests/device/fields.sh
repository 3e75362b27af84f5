#!/bin/sh
# Plans on device fields.
# shellcheck disable=SC2154 # make sets top_srcdir.
set -eu
. "$top_srcdir/tests/device/common.sh"
"$top_srcdir/tests/support/run" tests/device/fields
