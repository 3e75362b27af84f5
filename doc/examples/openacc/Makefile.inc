# tests/fortran/openacc_example.sh runs it.

if HAVE_DIRECTIVES
check_PROGRAMS += doc/examples/openacc/heat
doc_examples_openacc_heat_SOURCES = doc/examples/openacc/heat.f90
doc_examples_openacc_heat_FCFLAGS = -fopenacc $(OFFLOAD_FCFLAGS)
doc_examples_openacc_heat_LDADD = libpexch-fortran.la libpexch.la
# Staging relinks the Fortran library, which is missing meanwhile.
EXTRA_doc_examples_openacc_heat_DEPENDENCIES = tests/packaging/staged/settings
$(doc_examples_openacc_heat_OBJECTS): $(fortran_module_object)
endif
