# Fields on a GPU. `make check` runs these tests on the stand-in, and `make check-device` on a real
# driver. Other folders add theirs.

device_tests = tests/device/fields.sh
TESTS += tests/device/fields.sh
check_PROGRAMS += tests/device/fields
tests_device_fields_SOURCES = \
	tests/device/aware_mpi.c \
	tests/device/contexts.c \
	tests/device/costs.c \
	tests/device/gpu.c \
	tests/device/gpu.h \
	tests/device/main.c \
	tests/device/mistakes.c \
	tests/device/ordering.c \
	tests/device/random_plans.c \
	tests/device/random_plans.h \
	tests/device/results.c \
	tests/device/ring.c \
	tests/device/ring.h \
	tests/device/suite.h
tests_device_fields_LDFLAGS = -export-dynamic -pthread $(WRAP_HEAP)
tests_device_fields_LDADD = $(HEAP_LDADD) libpxtools.la

device_tests += tests/device/loading.sh
TESTS += tests/device/loading.sh
check_PROGRAMS += tests/device/loading

PHONY_TARGETS += check-device
check-device: all
	@./pexch-info | grep -q '^CUDA driver *found' || \
	    { echo "make check-device needs device fields, a CUDA driver and a GPU; see pexch-info." >&2; exit 1; }
	TEST_REAL_DEVICE=yes $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(device_tests)'

EXTRA_DIST += tests/device/common.sh tests/device/fields.sh tests/device/loading.sh
