# Instructions and cache lines of single calls: `make check-counts`.

EXTRA_PROGRAMS += tests/counts/instructions tests/counts/lines
# valgrind must start the program itself, and not libtool's wrapper.
tests_counts_instructions_LDFLAGS = -no-install -pthread

# The library, with a call of a hook in accesses.c at each load and store. As a preprocessor flag,
# the sanitizer does not reach the linker, which would add its runtime.
EXTRA_LTLIBRARIES += tests/counts/libhooked.la
tests_counts_libhooked_la_SOURCES = $(libpexch_la_SOURCES)
tests_counts_libhooked_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE) -U_FORTIFY_SOURCE -fno-builtin \
	-fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -Wno-tsan

tests_counts_lines_SOURCES = tests/counts/accesses.c tests/counts/accesses.h tests/counts/lines.c
tests_counts_lines_LDFLAGS = -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=memcmp
tests_counts_lines_LDADD = tests/support/libsupport.la tests/counts/libhooked.la $(CHECK_LIBS)

PHONY_TARGETS += check-counts
check-counts: tests/counts/instructions$(EXEEXT) tests/counts/lines$(EXEEXT)
	@MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' $(srcdir)/tests/counts/run.sh

EXTRA_DIST += tests/counts/run.sh
CLEANFILES += tests/counts/instructions tests/counts/lines tests/counts/libhooked.la
