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
	tests/fortran/expect.inc \
	tests/fortran/matrices.inc \
	tests/fortran/member_calls.inc \
	tests/fortran/members.inc \
	tests/fortran/plans.inc \
	tests/fortran/ports.inc \
	tests/fortran/redistribute.inc \
	tests/fortran/sections.inc \
	tests/fortran/shapes.inc
EXTRA_DIST += $(fortran_test_includes)

# Fields on a GPU.
fortran_device_tests = tests/fortran/device.sh tests/fortran/directives.sh
EXTRA_DIST += $(fortran_device_tests) tests/fortran/openacc_example.sh

if HAVE_FORTRAN
TESTS += $(fortran_device_tests)
device_tests += $(fortran_device_tests)
# Under the name FC, it would reach the builds that other tests start.
AM_TESTS_ENVIRONMENT += export TEST_FC='$(FC)';

check_LTLIBRARIES += tests/fortran/libfixture.la
tests_fortran_libfixture_la_SOURCES = tests/fortran/cuda_driver.f90 tests/fortran/device_fixture.f90
$(tests_fortran_libfixture_la_OBJECTS): $(fortran_module_object) tests/fortran/expect.inc
fixture_libraries = tests/fortran/libfixture.la libpexch-fortran.la libpexch.la
CLEANFILES += cuda_driver.mod device_fixture.mod

check_PROGRAMS += tests/fortran/device
tests_fortran_device_SOURCES = tests/fortran/device.F90
tests_fortran_device_LDADD = $(fixture_libraries)
EXTRA_tests_fortran_device_DEPENDENCIES = tests/packaging/staged/settings
$(tests_fortran_device_OBJECTS): tests/fortran/libfixture.la
endif

if HAVE_DIRECTIVES
TESTS += tests/fortran/openacc_example.sh
device_tests += tests/fortran/openacc_example.sh

check_PROGRAMS += tests/fortran/openacc tests/fortran/openmp
tests_fortran_openacc_SOURCES = tests/fortran/directives.F90
tests_fortran_openacc_FCFLAGS = -fopenacc
tests_fortran_openacc_LDADD = $(fixture_libraries)
EXTRA_tests_fortran_openacc_DEPENDENCIES = tests/packaging/staged/settings
tests_fortran_openmp_SOURCES = tests/fortran/directives.F90
tests_fortran_openmp_FCFLAGS = -fopenmp
tests_fortran_openmp_LDADD = $(fixture_libraries)
EXTRA_tests_fortran_openmp_DEPENDENCIES = tests/packaging/staged/settings
$(tests_fortran_openacc_OBJECTS) $(tests_fortran_openmp_OBJECTS): tests/fortran/libfixture.la
endif
