#!/bin/sh
# The stand-in catches planted faults, follows the driver's rules and computes as C does.
set -e

folder=${abs_top_builddir:?}/tests/device/double
LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$folder/checks/checks"
