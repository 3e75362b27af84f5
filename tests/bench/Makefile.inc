# pexch-bench known, halo, solve, spmv and collectives, and the Matrix Market reader.

check_PROGRAMS += tests/bench/matrix_market
TESTS += tests/bench/matrix_market tests/bench/benchmarks.sh tests/bench/solve.sh tests/bench/spmv.sh
EXTRA_DIST += tests/bench/checks tests/bench/benchmarks.sh tests/bench/solve.sh tests/bench/spmv.sh

tests_bench_matrix_market_LDADD = libpxtools.la $(LDADD)
