# tests/fortran/installed.sh builds the example against an installation, and runs it.
EXTRA_DIST += doc/examples/fortran/heat.f90
