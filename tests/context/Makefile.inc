# Contexts and requests: their lifetimes, their errors, and their manners.

context_tests = \
	tests/context/arguments \
	tests/context/crowding \
	tests/context/endurance \
	tests/context/finalize \
	tests/context/hangs \
	tests/context/lifetimes \
	tests/context/manners \
	tests/context/own_files \
	tests/context/threads \
	tests/context/unportable \
	tests/context/wait_any
check_PROGRAMS += $(context_tests)
TESTS += $(context_tests)

tests_context_crowding_LDADD = $(INTERNAL_LDADD)
tests_context_endurance_LDADD = $(SPY_LDADD)
tests_context_threads_LDFLAGS = -pthread

check_PROGRAMS += tests/context/session
tests_context_session_LDADD = libpexch.la
TESTS += tests/context/session.sh
EXTRA_DIST += tests/context/session.sh
