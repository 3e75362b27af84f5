# One non-recursive Makefile. Each folder's Makefile.inc appends to the variables started here.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/src
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS)
# The last flag counts, and Automake has no variable that comes after the user's.
override CFLAGS += $(IEEE_CFLAGS)

include_HEADERS = include/pexch.h
lib_LTLIBRARIES = libpexch.la
libpexch_la_SOURCES =
libpexch_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE)
libpexch_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS)
libpexch_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined $(NODELETE_LDFLAGS)
libpexch_la_LIBADD = $(CANCEL_OFAST)

bin_PROGRAMS =
bin_SCRIPTS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
noinst_HEADERS =
EXTRA_PROGRAMS =
EXTRA_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
check_DATA =
dist_man_MANS =
pkgconfig_DATA =
BUILT_SOURCES =
TESTS =
EXTRA_DIST = bootstrap
CLEANFILES =
DISTCLEANFILES =
MAINTAINERCLEANFILES =
PHONY_TARGETS = coverage demo require-check
# Folders that `make clean` removes.
CLEAN_DIRECTORIES = _coverage

TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = $(LOG_COMPILER)
AM_TESTS_ENVIRONMENT = \
    export MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' MPI_NAME='$(MPI_NAME)' \
        MPICC='$(MPICC)' MPICXX='$(MPICXX)' MPIFC='$(MPIFC)' MAKE='$(MAKE)' \
        LDFLAGS='$(LDFLAGS)' \
        HAVE_SHARED_MEMORY='$(have_shared_memory)' HAVE_DEVICE='$(have_device)' \
        abs_top_srcdir='$(abs_top_srcdir)' abs_top_builddir='$(abs_top_builddir)' \
        top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)';

include src/Makefile.inc
include src/collective/Makefile.inc
include src/plan/Makefile.inc
include src/copy/Makefile.inc
include src/device/Makefile.inc
include src/schedule/Makefile.inc
include src/fortran/Makefile.inc
include src/dropin/Makefile.inc
include src/tools/Makefile.inc
include src/tools/bench/Makefile.inc
include src/packaging/Makefile.inc
include doc/Makefile.inc
include doc/examples/cavity/Makefile.inc
include doc/examples/cuda/Makefile.inc
include doc/examples/fortran/Makefile.inc
include doc/examples/openacc/Makefile.inc
include doc/examples/taylor-green/Makefile.inc
include tests/Makefile.inc
include tests/settings/Makefile.inc
include tests/context/Makefile.inc
include tests/shm/Makefile.inc
include tests/message/Makefile.inc
include tests/migration/Makefile.inc
include tests/channel/Makefile.inc
include tests/statistics/Makefile.inc
include tests/plan/Makefile.inc
include tests/device/Makefile.inc
include tests/device/toolkit.inc
include tests/collective/Makefile.inc
include tests/guest/Makefile.inc
include tests/device/double/Makefile.inc
include tests/fortran/Makefile.inc
include tests/dropin/Makefile.inc
include tests/cavity/Makefile.inc
include tests/taylor-green/Makefile.inc
include tests/tools/Makefile.inc
include tests/bench/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/stress/Makefile.inc
include tests/sim/Makefile.inc
include tests/counts/Makefile.inc
include tests/model/Makefile.inc
include tests/mutants/Makefile.inc
include tests/packaging/Makefile.inc

# One after the other even under -j: the replay is timed.
demo: all
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory demo-replay
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory demo-cavity

# Named through a variable, as Automake drops its own rule for a target that it sees here.
check_target = check
$(check_target): require-check
require-check:
if !HAVE_CHECK
	@echo "make check needs the Check library (Debian: check)." \
	    "Install it and run configure again." >&2; exit 1
endif

# Runs the tests in an instrumented copy of the tree, and lists the library's lines that none ran.
# The library is static: a shared one would take in gcov's runtime, which calls abort and exit.
coverage:
	$(MAKE) $(AM_MAKEFLAGS) distdir distdir=_coverage
	cd _coverage && ./configure --quiet --disable-shared MPICC='$(MPICC)' \
	    MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' \
	    CFLAGS='-O0 -g --coverage -fprofile-update=atomic' LDFLAGS=--coverage
	cd _coverage && $(MAKE) $(AM_MAKEFLAGS) check
	cd _coverage && gcovr --filter src/ --exclude src/tools/ --exclude src/fortran/ \
	    --fail-under-line 90

clean-local:
	rm -rf $(CLEAN_DIRECTORIES)

.PHONY: $(PHONY_TARGETS)
