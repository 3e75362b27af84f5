# pexch-info, pexch-report and pexch-bench, their man pages and the sample data.

bin_PROGRAMS += pexch-info pexch-report pexch-bench

noinst_LTLIBRARIES += libpxtools.la
libpxtools_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMPILE_ONCE)
libpxtools_la_SOURCES = \
	src/base/values.c \
	src/tools/common/cuda_client.c \
	src/tools/common/cuda_client.h \
	src/tools/common/lines.c \
	src/tools/common/lines.h \
	src/tools/common/mpi_name.c \
	src/tools/common/mpi_name.h \
	src/tools/common/options.c \
	src/tools/common/options.h \
	src/tools/common/pattern.c \
	src/tools/common/pattern.h \
	src/tools/common/problem.c \
	src/tools/common/problem.h \
	src/tools/common/sheet.c \
	src/tools/common/sheet.h

pexch_info_SOURCES = src/tools/info.c
pexch_info_LDADD = libpxtools.la libpexch.la

pexch_report_SOURCES = \
	src/tools/report/charts.c \
	src/tools/report/charts.h \
	src/tools/report/main.c \
	src/tools/report/page.c \
	src/tools/report/page.h \
	src/tools/report/summary.c \
	src/tools/report/summary.h
pexch_report_LDADD = libpxtools.la libpexch.la

# src/tools/bench/Makefile.inc adds the other commands.
pexch_bench_SOURCES = \
	src/tools/bench/bench.c \
	src/tools/bench/bench.h \
	src/tools/bench/candidates.c \
	src/tools/bench/candidates.h \
	src/tools/bench/exchange.c \
	src/tools/bench/handles.c \
	src/tools/bench/handles.h \
	src/tools/bench/main.c \
	src/tools/bench/payload.c \
	src/tools/bench/payload.h \
	src/tools/bench/plain.c \
	src/tools/bench/plain.h \
	src/tools/bench/player.c \
	src/tools/bench/player.h \
	src/tools/bench/benchmark.c \
	src/tools/bench/benchmark.h \
	src/tools/bench/replay.c \
	src/tools/bench/script.c \
	src/tools/bench/script.h \
	src/tools/bench/tune.c
pexch_bench_CPPFLAGS = $(AM_CPPFLAGS)
pexch_bench_LDADD = libpxtools.la libpexch.la

dist_man_MANS += doc/man/pexch-bench.1 doc/man/pexch-info.1 doc/man/pexch-report.1

EXTRA_DIST += \
	doc/data/README.md \
	doc/data/column-particles-2.pattern \
	doc/data/column-particles-8.pattern \
	doc/data/ghia-re100.txt \
	doc/data/motorbike-halo-1024.pattern \
	doc/data/motorbike-halo-64.pattern \
	doc/data/motorbike-meshing-2.pattern \
	doc/data/pitzdaily.mtx

# Ranks that stay on their cores give steady times. Launchers differ in whether they can bind, so
# the flag is tried first.
PHONY_TARGETS += demo-replay
demo-replay: pexch-bench$(EXEEXT)
	@launch='$(MPIEXEC) $(MPIEXEC_FLAGS) -n 2'; \
	if $$launch --bind-to core true >/dev/null 2>&1; then launch="$$launch --bind-to core"; fi; \
	for name in column-particles-2 motorbike-meshing-2; do \
	    echo; echo "== Replaying recorded OpenFOAM traffic: $$name"; \
	    $$launch ./pexch-bench replay --batches 3 $(top_srcdir)/doc/data/$$name.pattern || exit; \
	done
