# Messages of known size: their routes, their order, and flow control.

message_tests = \
	tests/message/consensus \
	tests/message/flood \
	tests/message/known_sizes \
	tests/message/open_sends \
	tests/message/real_failures \
	tests/message/repeats \
	tests/message/routes \
	tests/message/stalled \
	tests/message/steps \
	tests/message/wildcards
check_PROGRAMS += $(message_tests)
TESTS += $(message_tests)

tests_message_consensus_LDADD = tests/support/libspy.la $(INTERNAL_LDADD)
tests_message_steps_LDADD = $(INTERNAL_LDADD)
tests_message_flood_LDADD = $(HEAP_LDADD)
tests_message_flood_LDFLAGS = $(WRAP_HEAP)
tests_message_open_sends_LDADD = $(HEAP_LDADD)
tests_message_open_sends_LDFLAGS = $(WRAP_HEAP)
tests_message_routes_LDADD = tests/support/libspy.la $(INTERNAL_LDADD)

check_PROGRAMS += tests/message/large
PHONY_TARGETS += check-large
check-large: require-check tests/message/large$(EXEEXT) tests/plan/large_transpose$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) tests/message/large$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) TEST_LARGE=1 $(LOG_COMPILER) tests/plan/large_transpose$(EXEEXT)
