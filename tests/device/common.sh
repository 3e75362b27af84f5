# shellcheck shell=sh disable=SC2154 # make sets top_builddir and HAVE_DEVICE.
# Sourced by the tests of device fields. They run on the stand-in, unless TEST_REAL_DEVICE is set.

if [ "$HAVE_DEVICE" != yes ]; then
    echo "This build has no device fields."
    exit 77
fi
if [ -z "${TEST_REAL_DEVICE-}" ]; then
    export LD_LIBRARY_PATH="$top_builddir/tests/device/double${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
