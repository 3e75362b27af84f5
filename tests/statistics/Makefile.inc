# Statistics and traces.

statistics_tests = tests/statistics/statistics tests/statistics/trace
check_PROGRAMS += $(statistics_tests)
TESTS += $(statistics_tests)

tests_statistics_statistics_LDADD = $(SPY_LDADD)
tests_statistics_trace_LDADD = libpxtools.la $(LDADD)
