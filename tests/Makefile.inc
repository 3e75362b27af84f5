# The harness. tests/support/support.h shows how to write a test.

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/data.c \
	tests/support/harness.c \
	tests/support/polite.c \
	tests/support/support.h
tests_support_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS)

TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests $(CHECK_CFLAGS)
TEST_LDADD = tests/support/libsupport.la src/libpexch.la $(CHECK_LIBS)

LOG_COMPILER = $(top_srcdir)/tests/support/run
AM_TESTS_ENVIRONMENT = \
	export MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' MAKE='$(MAKE)' \
	abs_top_srcdir='$(abs_top_srcdir)' abs_top_builddir='$(abs_top_builddir)';

EXTRA_DIST += tests/support/launch tests/support/run
