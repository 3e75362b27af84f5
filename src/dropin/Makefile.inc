# libpexch-mpi and pexch-run.
EXTRA_DIST += src/dropin/pexch-run.in doc/man/pexch-run.1

if HAVE_DROPIN
lib_LTLIBRARIES += libpexch-mpi.la
libpexch_mpi_la_SOURCES = \
	src/base/output.c \
	src/dropin/allreduce.c \
	src/dropin/alltoall.c \
	src/dropin/blocks.c \
	src/dropin/blocks.h \
	src/dropin/calls.c \
	src/dropin/calls.h \
	src/dropin/collectives.h \
	src/dropin/comms.c \
	src/dropin/comms.h \
	src/dropin/doubts.h \
	src/dropin/duplicates.c \
	src/dropin/duplicates.h \
	src/dropin/fortran.c \
	src/dropin/job.c \
	src/dropin/job.h \
	src/dropin/lifetime.c \
	src/dropin/lifetime.h \
	src/dropin/loaded.c \
	src/dropin/loaded.h \
	src/dropin/operands.c \
	src/dropin/operands.h \
	src/dropin/progress.c \
	src/dropin/progress.h \
	src/dropin/rounds.c \
	src/dropin/rounds.h \
	src/dropin/stats.c \
	src/dropin/stats.h \
	src/dropin/taken.c \
	src/dropin/trials.c \
	src/dropin/trials.h \
	src/dropin/verdict.h \
	src/dropin/watch.c \
	src/dropin/watch.h \
	src/dropin/watched.c \
	src/dropin/watched.def
libpexch_mpi_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS) -shared
libpexch_mpi_la_LDFLAGS = -shared -version-info $(LIBRARY_VERSION) -no-undefined $(NODELETE_LDFLAGS)
libpexch_mpi_la_LIBADD = libpexch.la $(CANCEL_OFAST)

bin_SCRIPTS += pexch-run
man_MANS = doc/man/pexch-run.1
CLEANFILES += pexch-run

pexch-run: src/dropin/pexch-run.in Makefile
	$(AM_V_GEN)sed -e 's|@libdir[@]|$(libdir)|' -e 's|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|' \
	    -e 's|@SONAME_NUMBER[@]|$(SONAME_NUMBER)|' \
	    $(srcdir)/src/dropin/pexch-run.in >$@ && chmod +x $@
endif
