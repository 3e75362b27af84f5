# The tools, and the parts that they share.

check_PROGRAMS += tests/tools/reading tests/tools/measuring tests/tools/rigged-bench \
	tests/tools/localized
tools_scripts = tests/tools/commands.sh tests/tools/report.sh tests/tools/bench.sh \
	tests/tools/locales.sh tests/tools/streams.sh
TESTS += tests/tools/reading tests/tools/measuring $(tools_scripts)
EXTRA_DIST += $(tools_scripts) tests/tools/common.sh tests/tools/frozen.pattern \
	tests/tools/recorded-1.0.pattern tests/tools/recorded-2.pattern

tests_tools_reading_LDADD = libpxtools.la $(LDADD)

tests_tools_measuring_LDADD = \
	src/tools/bench/pexch_bench-bench.$(OBJEXT) \
	src/tools/bench/pexch_bench-payload.$(OBJEXT) \
	src/tools/bench/pexch_bench-benchmark.$(OBJEXT) \
	libpxtools.la $(LDADD)

tests_tools_rigged_bench_SOURCES = tests/tools/rigged.c
tests_tools_rigged_bench_LDADD = $(pexch_bench_OBJECTS) $(pexch_bench_LDADD)
EXTRA_tests_tools_rigged_bench_DEPENDENCIES = $(pexch_bench_OBJECTS)
