# The library under SimGrid: `make sim`, and its smaller cases as `make check-sim`.

sim_cases = \
	tests/sim/dense.c \
	tests/sim/halo.c \
	tests/sim/main.c \
	tests/sim/meter.c \
	tests/sim/scaling.c
sim_reader = src/tools/common/lines.c src/tools/common/pattern.c src/tools/common/problem.c

SMPICC = smpicc
sim_compile = $(SMPICC) -std=c11 -O1 -g -DSMPI_NO_OVERRIDE_MALLOC -D_GNU_SOURCE= \
	-DPACKAGE_VERSION='"$(PACKAGE_VERSION)"' -I$(top_srcdir)/include -I$(top_srcdir)/src
sim_metered = malloc calloc realloc aligned_alloc free memcpy memset smpi_getpid sched_yield \
	MPI_Isend MPI_Issend MPI_Irecv MPI_Iprobe MPI_Test MPI_Testsome MPI_Ibarrier MPI_Ialltoall
sim_run = $(srcdir)/tests/sim/run.sh tests/sim/sim

# Only the library's own basic blocks are counted, so it is compiled apart.
tests/sim/libpexch.a: $(libpexch_la_SOURCES) include/pexch.h
	@command -v $(SMPICC) >/dev/null || \
	    { echo "The simulation needs SimGrid (Debian: libsimgrid-dev)." >&2; exit 1; }
	@rm -rf $@ tests/sim/objects && $(MKDIR_P) tests/sim/objects
	$(AM_V_CC)for file in $(libpexch_la_SOURCES); do \
	    case $$file in *.h) continue ;; esac; \
	    $(sim_compile) -fvisibility=hidden -fsanitize-coverage=trace-pc -c $(top_srcdir)/$$file \
	        -o tests/sim/objects/$$(echo $${file%.c} | tr / -).o >/dev/null || exit 1; \
	done
	$(AM_V_AR)$(AR) cr $@ tests/sim/objects/*.o

tests/sim/sim: tests/sim/libpexch.a $(sim_cases) $(sim_reader) tests/sim/sim.h
	$(AM_V_CCLD)$(sim_compile) -o $@ \
	    $$(for file in $(sim_cases) $(sim_reader); do echo $(top_srcdir)/$$file; done) \
	    tests/sim/libpexch.a $$(for name in $(sim_metered); do echo -Wl,--wrap=$$name; done) \
	    >/dev/null

PHONY_TARGETS += sim check-sim
sim: tests/sim/sim
	$(sim_run) 1024 halo $(srcdir)/doc/data/motorbike-halo-1024.pattern
	$(sim_run) 256 dense
	$(sim_run) 1024 scaling

check-sim: tests/sim/sim
	$(sim_run) 64 halo $(srcdir)/doc/data/motorbike-halo-64.pattern
	$(sim_run) 128 dense
	$(sim_run) 256 scaling

EXTRA_DIST += $(sim_cases) tests/sim/sim.h tests/sim/platform.xml tests/sim/run.sh
CLEANFILES += tests/sim/sim tests/sim/libpexch.a
CLEAN_DIRECTORIES += tests/sim/objects
