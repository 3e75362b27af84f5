# pexch-bench known, the commands for plans, device, spmv, solve and collectives.

libpxtools_la_SOURCES += \
	src/tools/common/matrix_market.c \
	src/tools/common/matrix_market.h

pexch_bench_SOURCES += \
	src/tools/bench/arrays.c \
	src/tools/bench/bare.c \
	src/tools/bench/bare.h \
	src/tools/bench/building.c \
	src/tools/bench/building.h \
	src/tools/bench/card.c \
	src/tools/bench/card.h \
	src/tools/bench/cg.c \
	src/tools/bench/cg.h \
	src/tools/bench/cg_plain.c \
	src/tools/bench/changes.c \
	src/tools/bench/changes.h \
	src/tools/bench/collective_rounds.c \
	src/tools/bench/collective_rounds.h \
	src/tools/bench/collectives.c \
	src/tools/bench/cube.c \
	src/tools/bench/cube.h \
	src/tools/bench/cube_directions.c \
	src/tools/bench/cube_expert.c \
	src/tools/bench/definite.c \
	src/tools/bench/definite.h \
	src/tools/bench/deposit.c \
	src/tools/bench/deposit.h \
	src/tools/bench/device.c \
	src/tools/bench/device_arrays.c \
	src/tools/bench/device_arrays.h \
	src/tools/bench/device_box.h \
	src/tools/bench/device_expert.c \
	src/tools/bench/dropin.c \
	src/tools/bench/elements.c \
	src/tools/bench/elements.h \
	src/tools/bench/elements_expert.c \
	src/tools/bench/exact_sum.c \
	src/tools/bench/exact_sum.h \
	src/tools/bench/halo.c \
	src/tools/bench/known.c \
	src/tools/bench/pencils.c \
	src/tools/bench/pencils.h \
	src/tools/bench/pencils_plain.c \
	src/tools/bench/scattered.c \
	src/tools/bench/scattered.h \
	src/tools/bench/score.h \
	src/tools/bench/solve.c \
	src/tools/bench/spmv.c \
	src/tools/bench/staged.c \
	src/tools/bench/staged.h \
	src/tools/bench/staggered.c \
	src/tools/bench/staggered.h \
	src/tools/bench/stamp.h \
	src/tools/bench/updater.c \
	src/tools/bench/updater.h

# The kernels are made, embedded and shipped as the library's is, by src/device/Makefile.inc.
if HAVE_CLANG
src/tools/bench/device_kernels.ptx: src/tools/bench/device_box.h
endif
if HAVE_DEVICE
pexch_bench_CPPFLAGS += -DPX_WITH_DEVICE -I$(top_builddir)/src
card_object = src/tools/bench/pexch_bench-card.$(OBJEXT)
$(card_object): src/tools/bench/device_kernels.ptx.inc
endif
EXTRA_DIST += src/tools/bench/device_kernels.cu src/tools/bench/device_kernels.ptx
CLEANFILES += src/tools/bench/device_kernels.ptx.inc
MAINTAINERCLEANFILES += src/tools/bench/device_kernels.ptx

if HAVE_PETSC
pexch_bench_SOURCES += src/tools/bench/petsc.c
pexch_bench_CPPFLAGS += -DHAVE_PETSC $(PETSC_CFLAGS)
pexch_bench_LDADD += $(PETSC_LIBS)
endif

EXTRA_DIST += doc/measure.sh doc/plot.py
