# The drop-in, under programs that know only MPI.

dropin_tests = tests/dropin/results.sh tests/dropin/choices.sh tests/dropin/hosts.sh \
	tests/dropin/seeing.sh tests/dropin/languages.sh tests/dropin/fftw.sh
dropin_tests += tests/dropin/fork.sh
EXTRA_DIST += $(dropin_tests) \
	tests/dropin/bindings.F90 \
	tests/dropin/common.sh \
	tests/dropin/fftw.c \
	tests/dropin/forker.c \
	tests/dropin/guests.c \
	tests/dropin/openfoam.sh

if HAVE_DROPIN
TESTS += $(dropin_tests)
check_PROGRAMS += tests/dropin/solver
tests_dropin_solver_SOURCES = \
	tests/dropin/bits.c \
	tests/dropin/compare.c \
	tests/dropin/liberties.c \
	tests/dropin/scenes.c \
	tests/dropin/solver.h
tests_dropin_solver_LDADD = tests/support/libsupport.la

PHONY_TARGETS += check-openfoam
check-openfoam: all
	@$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) $(abs_top_srcdir)/tests/dropin/openfoam.sh $(CASES)
endif
