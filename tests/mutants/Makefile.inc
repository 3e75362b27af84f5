# Proof that the suite can fail: faults are put into a copy of the library, one at a time.

PHONY_TARGETS += check-mutants
check-mutants: require-check
	$(MAKE) $(AM_MAKEFLAGS) distdir distdir=_mutants
	cd _mutants && chmod -R u+w . && ./configure --quiet --disable-static --disable-fortran \
	    MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' CFLAGS=-O1
	cd _mutants && MAKE='$(MAKE)' $(SHELL) tests/mutants/run.sh

CLEAN_DIRECTORIES += _mutants
EXTRA_DIST += tests/mutants/run.sh
