if HAVE_FFTW
TESTS += tests/taylor-green/solution.sh
endif
EXTRA_DIST += tests/taylor-green/solution.sh
