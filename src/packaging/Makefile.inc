# What other builds find pexch by, and the stored ABI that they rely on.

pkgconfig_DATA += src/packaging/pexch.pc
cmakedir = $(libdir)/cmake/pexch
cmake_DATA = src/packaging/pexch-config.cmake src/packaging/pexch-config-version.cmake

stored_abi = $(srcdir)/src/packaging/libpexch.abi
EXTRA_DIST += src/packaging/libpexch.abi
CLEANFILES += libpexch.abi.new

# Public types only, and nothing that depends on where or by whom the library was built.
libpexch.abi.new: libpexch.la
	@test $(MPI_NAME) = mpich || \
	    { echo "The stored ABI is that of a build with MPICH." >&2; exit 1; }
	@readelf -S .libs/libpexch.so | grep -q debug_info || \
	    { echo "Reading the ABI needs a shared library built with -g." >&2; exit 1; }
	$(AM_V_GEN)abidw --header-file $(srcdir)/include/pexch.h --drop-private-types \
	    --exported-interfaces-only --drop-undefined-syms --no-elf-needed --no-architecture \
	    --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --type-id-style hash \
	    --out-file $@ .libs/libpexch.so

PHONY_TARGETS += abi-check abi-update
abi-check: libpexch.abi.new
	abidiff --no-added-syms $(stored_abi) libpexch.abi.new
abi-update: libpexch.abi.new
	cp libpexch.abi.new $(stored_abi)
