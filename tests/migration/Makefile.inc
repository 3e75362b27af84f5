# The code that doc/migration.md shows.

check_PROGRAMS += tests/migration/recipes
TESTS += tests/migration/recipes tests/migration/page.sh

if HAVE_FORTRAN
TESTS += tests/migration/solvers.sh
check_PROGRAMS += tests/migration/solvers
tests_migration_solvers_SOURCES = tests/migration/solvers.f90
tests_migration_solvers_LDADD = libpexch-fortran.la libpexch.la
# Staging relinks the Fortran library, which is missing meanwhile.
EXTRA_tests_migration_solvers_DEPENDENCIES = tests/packaging/staged/settings
tests/migration/solvers.$(OBJEXT): $(fortran_module_object) $(fortran_recipes)
endif

fortran_recipes = tests/migration/nek.inc tests/migration/pencils.inc
EXTRA_DIST += $(fortran_recipes) tests/migration/page.sh tests/migration/solvers.sh
