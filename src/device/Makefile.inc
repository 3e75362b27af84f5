libpexch_la_SOURCES += \
	src/device/chains.c \
	src/device/chains.h \
	src/device/cuda.h \
	src/device/driver.c \
	src/device/driver.h \
	src/device/gpu.c \
	src/device/gpu.h \
	src/device/image.c \
	src/device/image.h \
	src/device/task.h

EXTRA_DIST += src/device/kernel.cu

# The tarball has the PTX, so only a clone needs clang. The driver compiles it for any later GPU.
if HAVE_CLANG
%.ptx: %.cu
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CLANG) $(PTX_FLAGS) -I$(top_srcdir)/src -o $@ $<
src/device/kernel.ptx: src/device/task.h
endif

%.ptx.inc: %.ptx
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed -e 's|//.*||' -e 's/["\\]/\\&/g' -e 's/.*/"&\\n"/' $< >$@

if HAVE_DEVICE
libpexch_la_CPPFLAGS += -DPX_WITH_DEVICE -I$(top_builddir)/src
# Named through a variable, or Automake would drop its own rule for it.
driver_object = src/device/libpexch_la-driver.lo
$(driver_object): src/device/kernel.ptx.inc
endif

EXTRA_DIST += src/device/kernel.ptx
CLEANFILES += src/device/kernel.ptx.inc
MAINTAINERCLEANFILES += src/device/kernel.ptx
