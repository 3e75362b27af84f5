# The Taylor-Green vortex. It is built as a user would build it, if FFTW is there.

if HAVE_FFTW
noinst_PROGRAMS += doc/examples/taylor-green/taylor-green
endif
doc_examples_taylor_green_taylor_green_SOURCES = \
	doc/examples/taylor-green/flow.c \
	doc/examples/taylor-green/job.c \
	doc/examples/taylor-green/main.c \
	doc/examples/taylor-green/pencils.c \
	doc/examples/taylor-green/taylor-green.h
doc_examples_taylor_green_taylor_green_CPPFLAGS = -I$(top_srcdir)/include $(FFTW_CFLAGS)
doc_examples_taylor_green_taylor_green_LDADD = libpexch.la $(FFTW_LIBS)
EXTRA_DIST += doc/examples/taylor-green/README.md
