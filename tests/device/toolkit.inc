# Tests that read the PTX or need NVIDIA's toolkit. Only heat.sh needs a GPU.

if HAVE_DEVICE
TESTS += tests/device/rounding.sh tests/device/toolkit.sh
device_tests += tests/device/heat.sh
endif
EXTRA_DIST += tests/device/heat.sh tests/device/nvcc.sh tests/device/rounding.sh \
	tests/device/toolkit.sh
