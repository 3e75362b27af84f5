# Tests of what is shipped: symbols, layers, the installation and the manual.

packaging_tests = \
	tests/packaging/cmake.sh \
	tests/packaging/compilers.sh \
	tests/packaging/generated-pages.sh \
	tests/packaging/layers.sh \
	tests/packaging/manual.sh \
	tests/packaging/pkg-config.sh \
	tests/packaging/symbols.sh
TESTS += $(packaging_tests)
EXTRA_DIST += $(packaging_tests) \
	tests/packaging/common.sh \
	tests/packaging/programs.awk \
	tests/packaging/consumer/CMakeLists.txt \
	tests/packaging/consumer/ring.c \
	tests/packaging/consumer/ring.cpp \
	tests/packaging/consumer/ring.f90

# One installation serves them all: two at once would race when libtool relinks.
staged = $(abs_top_builddir)/tests/packaging/staged
check_DATA += tests/packaging/staged/settings
CLEAN_DIRECTORIES += tests/packaging/staged
tests/packaging/staged/settings: $(lib_LTLIBRARIES) $(bin_PROGRAMS) $(bin_SCRIPTS) \
	$(pkgconfig_DATA) $(cmake_DATA)
	$(AM_V_GEN)rm -rf '$(staged)' && $(MKDIR_P) '$(staged)' && \
	{ $(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(staged)' >'$(staged)/install.log' 2>&1 || \
	  { cat '$(staged)/install.log'; exit 1; }; } && \
	printf "%s='%s'\n" bindir '$(bindir)' libdir '$(libdir)' includedir '$(includedir)' \
	    pkgconfigdir '$(pkgconfigdir)' version '$(VERSION)' LDFLAGS '$(LDFLAGS)' FC '$(FC)' >$@
