# Contexts, settings, exchanges, channels, statistics and traces.

exchange_tests = \
	tests/exchange/address_space \
	tests/exchange/arguments \
	tests/exchange/conformance \
	tests/exchange/crowding \
	tests/exchange/endurance \
	tests/exchange/finalize \
	tests/exchange/first_try \
	tests/exchange/flood \
	tests/exchange/hangs \
	tests/exchange/known_sizes \
	tests/exchange/learning \
	tests/exchange/lifetimes \
	tests/exchange/manners \
	tests/exchange/many_nodes \
	tests/exchange/memory \
	tests/exchange/open_sends \
	tests/exchange/own_files \
	tests/exchange/protocol \
	tests/exchange/real_failures \
	tests/exchange/repeats \
	tests/exchange/routes \
	tests/exchange/settings \
	tests/exchange/shared_memory \
	tests/exchange/stalled \
	tests/exchange/statistics \
	tests/exchange/threads \
	tests/exchange/timing \
	tests/exchange/trace \
	tests/exchange/unportable \
	tests/exchange/unreserve \
	tests/exchange/wait_any \
	tests/exchange/wildcards

check_PROGRAMS += $(exchange_tests) tests/exchange/large tests/exchange/session \
	tests/exchange/victim
TESTS += $(exchange_tests) tests/exchange/killed.sh tests/exchange/ring_race.sh \
	tests/exchange/session.sh
EXTRA_DIST += tests/exchange/killed.sh tests/exchange/ring_race.c tests/exchange/ring_race.sh \
	tests/exchange/session.sh

PHONY_TARGETS += check-large
check-large: require-check tests/exchange/large$(EXEEXT) tests/plan/large_transpose$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) tests/exchange/large$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) TEST_LARGE=1 $(LOG_COMPILER) tests/plan/large_transpose$(EXEEXT)

check_LTLIBRARIES += tests/exchange/libheap.la tests/exchange/libspy.la tests/exchange/libtraffic.la
tests_exchange_libheap_la_SOURCES = tests/exchange/heap.c tests/exchange/heap.h
tests_exchange_libspy_la_SOURCES = tests/exchange/spy.c tests/exchange/spy.h
tests_exchange_libspy_la_CPPFLAGS = $(TEST_CPPFLAGS) $(COMPILE_ONCE)
tests_exchange_libtraffic_la_SOURCES = \
	tests/exchange/files.c \
	tests/exchange/files.h \
	tests/exchange/flight.c \
	tests/exchange/traffic.c \
	tests/exchange/traffic.h
tests_exchange_libtraffic_la_CPPFLAGS = $(TEST_CPPFLAGS) $(COMPILE_ONCE)

exchange_ldadd = tests/exchange/libtraffic.la $(TEST_LDADD)
exchange_spy_ldadd = tests/exchange/libspy.la $(exchange_ldadd)
exchange_internal_ldadd = $(libpexch_la_OBJECTS) $(libpexch_la_LIBADD) \
	tests/exchange/libtraffic.la tests/support/libsupport.la $(CHECK_LIBS)
exchange_heap_ldadd = tests/exchange/libheap.la $(exchange_internal_ldadd)
exchange_heap_ldflags = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free

tests_exchange_address_space_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_address_space_LDADD = $(exchange_internal_ldadd)
EXTRA_tests_exchange_address_space_DEPENDENCIES = libpexch.la

tests_exchange_arguments_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_arguments_LDADD = $(exchange_ldadd)

tests_exchange_conformance_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_conformance_LDADD = $(exchange_ldadd)

tests_exchange_crowding_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_crowding_LDADD = $(exchange_internal_ldadd)
EXTRA_tests_exchange_crowding_DEPENDENCIES = libpexch.la

tests_exchange_endurance_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_endurance_LDADD = $(exchange_spy_ldadd)

tests_exchange_flood_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_flood_LDADD = $(exchange_heap_ldadd)
tests_exchange_flood_LDFLAGS = $(exchange_heap_ldflags)
EXTRA_tests_exchange_flood_DEPENDENCIES = libpexch.la

tests_exchange_hangs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_hangs_LDADD = $(exchange_ldadd)

tests_exchange_known_sizes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_known_sizes_LDADD = $(exchange_ldadd)

tests_exchange_learning_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_learning_LDADD = $(exchange_ldadd)

tests_exchange_lifetimes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_lifetimes_LDADD = $(exchange_ldadd)

tests_exchange_many_nodes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_many_nodes_LDADD = libpxtools.la $(exchange_spy_ldadd)

tests_exchange_memory_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_memory_LDADD = $(exchange_heap_ldadd)
tests_exchange_memory_LDFLAGS = $(exchange_heap_ldflags)
EXTRA_tests_exchange_memory_DEPENDENCIES = libpexch.la

tests_exchange_own_files_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_own_files_LDADD = $(exchange_ldadd)

tests_exchange_protocol_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_protocol_LDADD = $(exchange_spy_ldadd)

tests_exchange_settings_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_settings_LDADD = $(exchange_ldadd)

tests_exchange_shared_memory_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_shared_memory_LDADD = $(exchange_ldadd)

tests_exchange_stalled_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_stalled_LDADD = $(exchange_ldadd)

tests_exchange_statistics_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_statistics_LDADD = $(exchange_spy_ldadd)

check_PROGRAMS += tests/exchange/tenant
TESTS += tests/exchange/containers.sh
EXTRA_DIST += tests/exchange/containers.sh
tests_exchange_tenant_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_tenant_LDADD = $(exchange_ldadd)

tests_exchange_threads_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_threads_LDADD = $(exchange_ldadd)
tests_exchange_threads_LDFLAGS = -pthread

tests_exchange_timing_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_timing_LDADD = $(exchange_ldadd)

tests_exchange_trace_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_trace_LDADD = libpxtools.la $(exchange_ldadd)

tests_exchange_victim_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_victim_LDADD = $(exchange_ldadd)

tests_exchange_large_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_large_LDADD = $(exchange_ldadd)

tests_exchange_finalize_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_finalize_LDADD = $(exchange_ldadd)

tests_exchange_manners_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_manners_LDADD = $(exchange_ldadd)

tests_exchange_real_failures_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_real_failures_LDADD = $(exchange_ldadd)

tests_exchange_first_try_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_first_try_LDADD = $(exchange_ldadd)

tests_exchange_open_sends_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_open_sends_LDADD = $(exchange_heap_ldadd)
tests_exchange_open_sends_LDFLAGS = $(exchange_heap_ldflags)
EXTRA_tests_exchange_open_sends_DEPENDENCIES = libpexch.la

tests_exchange_routes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_routes_LDADD = tests/exchange/libspy.la $(exchange_internal_ldadd)
EXTRA_tests_exchange_routes_DEPENDENCIES = libpexch.la

tests_exchange_unportable_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_unportable_LDADD = $(exchange_ldadd)

tests_exchange_repeats_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_repeats_LDADD = $(exchange_ldadd)

tests_exchange_unreserve_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_unreserve_LDADD = $(exchange_ldadd)

tests_exchange_wait_any_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_wait_any_LDADD = $(exchange_ldadd)

tests_exchange_wildcards_CPPFLAGS = $(TEST_CPPFLAGS)
tests_exchange_wildcards_LDADD = $(exchange_ldadd)

tests_exchange_session_LDADD = libpexch.la
