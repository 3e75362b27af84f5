# pexch changes nothing in the solver that calls it.

guest_tests = tests/guest/extremes tests/guest/extremes_fast_math tests/guest/host \
	tests/guest/no_openmp tests/guest/threads
check_PROGRAMS += $(guest_tests)
TESTS += $(guest_tests)

tests_guest_extremes_LDADD = $(INTERNAL_LDADD)

# The arithmetic as a user's CFLAGS might build it. -rpath makes the library a shared one.
check_LTLIBRARIES += tests/guest/libfastmath.la
tests_guest_libfastmath_la_SOURCES = src/base/arithmetic.c src/collective/exact.c src/copy/folds.c
tests_guest_libfastmath_la_CFLAGS = $(AM_CFLAGS) -Ofast -ffast-math -ffp-contract=fast
tests_guest_libfastmath_la_LDFLAGS = -Ofast -rpath $(abs_builddir)/tests/guest
tests_guest_libfastmath_la_LIBADD = $(libpexch_la_LIBADD)

tests_guest_extremes_fast_math_SOURCES = tests/guest/extremes.c
tests_guest_extremes_fast_math_LDADD = tests/guest/libfastmath.la $(LDADD)

tests_guest_host_SOURCES = tests/guest/calls.c tests/guest/calls.h tests/guest/host.c
tests_guest_host_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)

tests_guest_threads_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)

tests_guest_no_openmp_SOURCES = tests/guest/calls.c tests/guest/calls.h tests/guest/no_openmp.c
tests_guest_no_openmp_LDADD = $(LDADD) -ldl
