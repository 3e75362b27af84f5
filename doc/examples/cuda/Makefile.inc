# tests/device/toolkit.sh builds the example, and tests/device/heat.sh runs it.
EXTRA_DIST += doc/examples/cuda/README.md doc/examples/cuda/heat.cu
