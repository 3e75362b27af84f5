# The harness. tests/support/support.h shows how to write a test.

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/broken.c \
	tests/support/data.c \
	tests/support/files.c \
	tests/support/files.h \
	tests/support/flight.c \
	tests/support/harness.c \
	tests/support/layout.c \
	tests/support/layout.h \
	tests/support/polite.c \
	tests/support/spinning.c \
	tests/support/spinning.h \
	tests/support/support.h \
	tests/support/traffic.c \
	tests/support/traffic.h
tests_support_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE)
tests_support_libsupport_la_LIBADD = -ldl

# These replace functions, so they are linked only into the tests that ask for them.
check_LTLIBRARIES += tests/support/libheap.la tests/support/libspy.la
tests_support_libheap_la_SOURCES = tests/support/heap.c tests/support/heap.h
tests_support_libspy_la_SOURCES = tests/support/spy.c tests/support/spy.h
tests_support_libspy_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE)

# A test of one source file needs no line of its own: these are Automake's defaults.
AM_CPPFLAGS += -I$(top_srcdir)/tests $(CHECK_CFLAGS)
LDADD = tests/support/libsupport.la libpexch.la $(CHECK_LIBS)

SPY_LDADD = tests/support/libspy.la $(LDADD)
# The library's own objects, as a shared library hides its functions from a test and from --wrap.
INTERNAL_LDADD = $(libpexch_la_OBJECTS) $(libpexch_la_LIBADD) tests/support/libsupport.la \
	$(CHECK_LIBS)
HEAP_LDADD = tests/support/libheap.la $(INTERNAL_LDADD)
WRAP_HEAP = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free

LOG_COMPILER = $(top_srcdir)/tests/support/run

EXTRA_DIST += tests/support/launch tests/support/run tests/support/verdicts.sh
