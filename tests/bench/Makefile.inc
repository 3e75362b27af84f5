# pexch-bench known, halo, device, solve, spmv and collectives, and the Matrix Market reader.

check_PROGRAMS += tests/bench/matrix_market
TESTS += tests/bench/matrix_market tests/bench/benchmarks.sh tests/bench/solve.sh tests/bench/spmv.sh
EXTRA_DIST += tests/bench/checks tests/bench/benchmarks.sh tests/bench/solve.sh tests/bench/spmv.sh

tests_bench_matrix_market_LDADD = libpxtools.la $(LDADD)

check_PROGRAMS += tests/bench/rigged_gpu
TESTS += tests/bench/device.sh tests/bench/no-device.sh
device_tests += tests/bench/device.sh
EXTRA_DIST += tests/bench/device.sh tests/bench/no-device.sh
tests_bench_rigged_gpu_LDADD = $(pexch_bench_OBJECTS) $(pexch_bench_LDADD)
tests_bench_rigged_gpu_LDFLAGS = -Wl,--wrap=px_cuda_client_load,--wrap=pexch_plan_update
EXTRA_tests_bench_rigged_gpu_DEPENDENCIES = $(pexch_bench_OBJECTS)
