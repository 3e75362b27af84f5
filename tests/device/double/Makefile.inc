# A stand-in for NVIDIA's driver, which interprets PTX: `make device-double`. See driver.h.

device_double = tests/device/double/libcuda.so.1
device_double_sources = \
	tests/device/double/access.c \
	tests/device/double/api.h \
	tests/device/double/calls.c \
	tests/device/double/contexts.c \
	tests/device/double/copies.c \
	tests/device/double/decoder.c \
	tests/device/double/devices.c \
	tests/device/double/double.h \
	tests/device/double/driver.h \
	tests/device/double/events.c \
	tests/device/double/floats.c \
	tests/device/double/integers.c \
	tests/device/double/interpreter.c \
	tests/device/double/memory.c \
	tests/device/double/modules.c \
	tests/device/double/parser.c \
	tests/device/double/pointers.c \
	tests/device/double/ptx.h \
	tests/device/double/queue.c \
	tests/device/double/races.c \
	tests/device/double/regions.c \
	tests/device/double/scanner.c \
	tests/device/double/streams.c \
	tests/device/double/unsupported.c

# Not by libtool, which builds no shared library that is not installed or under --disable-shared.
# CFLAGS and LDFLAGS stay out, so that it is fast in every build. --as-needed drops the MPI that
# the compiler adds. The rename keeps a half-written library from a test that is running.
$(device_double): $(device_double_sources)
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(CC) -std=c11 -D_GNU_SOURCE -O2 -g1 $(WARNING_CFLAGS) $(IEEE_CFLAGS) -fPIC \
	    -fvisibility=hidden -shared -pthread -Wl,-soname,$(@F) -Wl,--as-needed \
	    $(NODELETE_LDFLAGS) -o $(@D)/linked.so \
	    $$(for file in $(device_double_sources); do \
	        case $$file in *.c) echo $(top_srcdir)/$$file ;; esac; done) -lm
	@mv -f $(@D)/linked.so $@

PHONY_TARGETS += device-double
device-double: $(device_double)

check_DATA += $(device_double)
CLEANFILES += $(device_double)
EXTRA_DIST += $(device_double_sources)

# The tests that show that it can fail.
check_PROGRAMS += tests/device/double/checks/checks
tests_device_double_checks_checks_SOURCES = \
	tests/device/double/checks/arithmetic.c \
	tests/device/double/checks/faults.c \
	tests/device/double/checks/kernels.c \
	tests/device/double/checks/main.c \
	tests/device/double/checks/rules.c \
	tests/device/double/checks/suite.h
tests_device_double_checks_checks_LDADD = $(device_double) $(CHECK_LIBS) -lm
tests_device_double_checks_checks_DEPENDENCIES = $(device_double)

device_double_tests = tests/device/double/checks/run.sh tests/device/double/checks/toolkit.sh
TESTS += $(device_double_tests)
EXTRA_DIST += $(device_double_tests)
