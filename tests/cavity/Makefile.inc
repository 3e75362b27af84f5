cavity_tests = tests/cavity/observed.sh tests/cavity/options.sh tests/cavity/solution.sh
TESTS += $(cavity_tests)
EXTRA_DIST += $(cavity_tests) tests/cavity/common.sh
