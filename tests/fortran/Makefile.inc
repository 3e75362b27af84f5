fortran_tests = tests/fortran/calls.sh tests/fortran/installed.sh
EXTRA_DIST += $(fortran_tests) tests/fortran/wide.f90

if HAVE_FORTRAN
TESTS += $(fortran_tests)
check_PROGRAMS += tests/fortran/calls
# One source file that includes the others needs no order among modules.
tests_fortran_calls_SOURCES = tests/fortran/calls.f90
tests_fortran_calls_LDADD = libpexch-fortran.la libpexch.la
# Staging relinks the Fortran library, which is missing meanwhile.
EXTRA_tests_fortran_calls_DEPENDENCIES = tests/packaging/staged/settings
tests/fortran/calls.$(OBJEXT): $(fortran_module_object) $(fortran_test_includes)
CLEANFILES += fortran_tests.mod
endif

fortran_test_includes = \
	tests/fortran/by_hand.inc \
	tests/fortran/channels.inc \
	tests/fortran/collectives.inc \
	tests/fortran/contexts.inc \
	tests/fortran/errors.inc \
	tests/fortran/matrices.inc \
	tests/fortran/member_calls.inc \
	tests/fortran/members.inc \
	tests/fortran/plans.inc \
	tests/fortran/ports.inc \
	tests/fortran/redistribute.inc \
	tests/fortran/sections.inc \
	tests/fortran/shapes.inc
EXTRA_DIST += $(fortran_test_includes)
