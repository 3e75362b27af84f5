# Random programs under an awkward MPI, and failures in turn. `make stress` is the long run.

check_LTLIBRARIES += tests/stress/libstress.la
tests_stress_libstress_la_SOURCES = \
	tests/stress/collectives.c \
	tests/stress/exchanges.c \
	tests/stress/model.c \
	tests/stress/plans.c \
	tests/stress/program.c \
	tests/stress/program.h \
	tests/stress/reductions.c \
	tests/stress/shared_ids.c \
	tests/stress/transposes.c \
	tests/stress/shim.h \
	tests/stress/shim_errors.c \
	tests/stress/shim_memory.c \
	tests/stress/shim_mpi.c \
	tests/stress/shim_paths.c \
	tests/stress/traffic.c
tests_stress_libstress_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE)

stress_ldflags = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc \
	-Wl,--wrap=aligned_alloc,--wrap=strdup,--wrap=posix_fallocate,--wrap=mmap \
	-Wl,--wrap=px_offer,--wrap=px_offer_through_shared_memory,--wrap=px_rings_answer_doorbell

check_PROGRAMS += tests/stress/random tests/stress/failures
TESTS += tests/stress/random tests/stress/failures
tests_stress_random_LDFLAGS = $(stress_ldflags)
tests_stress_random_LDADD = tests/stress/libstress.la $(INTERNAL_LDADD)
tests_stress_failures_LDFLAGS = $(stress_ldflags)
tests_stress_failures_LDADD = tests/stress/libstress.la $(INTERNAL_LDADD)

PHONY_TARGETS += stress
stress: require-check tests/stress/random$(EXEEXT) tests/stress/failures$(EXEEXT)
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/stress/stress.sh

EXTRA_DIST += tests/stress/stress.sh
