# The parsers against hostile input. `make fuzz` needs clang and its libFuzzer.

check_PROGRAMS += tests/fuzz/limits
TESTS += tests/fuzz/limits
tests_fuzz_limits_LDADD = libpxtools.la $(LDADD)

# For each parser.
FUZZ_SECONDS = 60
FUZZ_CC = clang
FUZZ = MPICC='$(MPICC)' FUZZ_CC='$(FUZZ_CC)' $(SHELL) $(top_srcdir)/tests/fuzz/run $(FUZZ_SECONDS)

PHONY_TARGETS += fuzz fuzz-settings fuzz-pattern fuzz-matrix
fuzz: fuzz-settings fuzz-pattern fuzz-matrix
fuzz-settings:
	@$(FUZZ) settings base/settings.c base/values.c base/error.c
fuzz-pattern:
	@$(FUZZ) pattern tools/common/pattern.c tools/common/lines.c tools/common/problem.c
fuzz-matrix:
	@$(FUZZ) matrix tools/common/matrix_market.c tools/common/lines.c tools/common/problem.c

CLEAN_DIRECTORIES += tests/fuzz/work

EXTRA_DIST += \
	tests/fuzz/fuzz.h \
	tests/fuzz/matrix.c \
	tests/fuzz/pattern.c \
	tests/fuzz/run \
	tests/fuzz/seeds \
	tests/fuzz/settings.c
