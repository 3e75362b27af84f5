# The Fortran module, a library of its own. Its source is installed too, as both the .mod file and
# the array descriptors belong to one compiler.

fortran_sources = \
	src/fortran/arrays.c \
	src/fortran/binding.h \
	src/fortran/channels.c \
	src/fortran/errors.c \
	src/fortran/fields.c \
	src/fortran/gfortran.c \
	src/fortran/handles.c \
	src/fortran/matrices.c \
	src/fortran/pexch.F90 \
	src/fortran/plans.c \
	src/fortran/reductions.c \
	src/fortran/shapes.c \
	src/fortran/shapes.h
fortran_includes = \
	src/fortran/arguments.inc \
	src/fortran/channel_calls.inc \
	src/fortran/channels.inc \
	src/fortran/collective_calls.inc \
	src/fortran/collectives.inc \
	src/fortran/context.inc \
	src/fortran/device.inc \
	src/fortran/entries.inc \
	src/fortran/entry_calls.inc \
	src/fortran/gfortran.inc \
	src/fortran/matrices.inc \
	src/fortran/plan_calls.inc \
	src/fortran/plans.inc \
	src/fortran/types.inc \
	src/fortran/wide.inc \
	src/fortran/wide_calls.inc
EXTRA_DIST += $(fortran_includes) src/fortran/pexch-fortran.pc.in

if HAVE_FORTRAN
fortran_module_object = src/fortran/libpexch_fortran_la-pexch.lo
lib_LTLIBRARIES += libpexch-fortran.la
libpexch_fortran_la_SOURCES = $(fortran_sources)
libpexch_fortran_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE) -DPEXCH_CFI_HEADER='"$(CFI_HEADER)"'
libpexch_fortran_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS)
# A program's own run path does not lead from this library to libpexch.
libpexch_fortran_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-rpath,'$$ORIGIN'
libpexch_fortran_la_LIBADD = libpexch.la $(CANCEL_OFAST)
$(fortran_module_object): $(fortran_includes)

# The compiler writes pexch.mod where it runs, and leaves an unchanged one with its old date.
pexch.mod: $(fortran_module_object)
	@test -f $@ || { rm -f $<; $(MAKE) $(AM_MAKEFLAGS) $<; }

src/fortran/pexch-fortran.pc: src/fortran/pexch-fortran.pc.in config.status
	$(AM_V_GEN)$(SHELL) ./config.status --quiet --file=$@

fortran_moduledir = $(libdir)/pexch
fortran_module_DATA = pexch.mod
fortran_sourcedir = $(pkgdatadir)/fortran
fortran_source_DATA = $(fortran_sources) $(fortran_includes)
pkgconfig_DATA += src/fortran/pexch-fortran.pc
CLEANFILES += pexch.mod src/fortran/pexch-fortran.pc
endif
