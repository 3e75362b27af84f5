# The lid-driven cavity. It is built as a user would build it, with no flag of the project's.

noinst_PROGRAMS += doc/examples/cavity/cavity
doc_examples_cavity_cavity_SOURCES = \
	doc/examples/cavity/cavity.h \
	doc/examples/cavity/flow.c \
	doc/examples/cavity/job.c \
	doc/examples/cavity/main.c \
	doc/examples/cavity/mesh.c \
	doc/examples/cavity/options.c \
	doc/examples/cavity/picture.c \
	doc/examples/cavity/pressure.c \
	doc/examples/cavity/tracers.c
doc_examples_cavity_cavity_CPPFLAGS = -I$(top_srcdir)/include
doc_examples_cavity_cavity_LDADD = libpexch.la
EXTRA_DIST += doc/examples/cavity/README.md doc/examples/cavity/cavity.svg
CLEANFILES += cavity.svg

PHONY_TARGETS += demo-cavity
demo-cavity: doc/examples/cavity/cavity$(EXEEXT)
	@echo; echo "== Solving the lid-driven cavity"
	@MPIEXEC='$(MPIEXEC)' MPIEXEC_FLAGS='$(MPIEXEC_FLAGS)' \
	    $(top_srcdir)/tests/support/launch 2 doc/examples/cavity/cavity$(EXEEXT)
