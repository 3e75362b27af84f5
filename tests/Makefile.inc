# The harness. tests/support/support.h shows how to write a test.

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/broken.c \
	tests/support/data.c \
	tests/support/harness.c \
	tests/support/polite.c \
	tests/support/support.h
tests_support_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS) $(COMPILE_ONCE)
tests_support_libsupport_la_LIBADD = -ldl

TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests $(CHECK_CFLAGS)
TEST_LDADD = tests/support/libsupport.la libpexch.la $(CHECK_LIBS)

LOG_COMPILER = $(top_srcdir)/tests/support/run

EXTRA_DIST += tests/support/launch tests/support/run
