# Channels: exchanges in which only the sender knows the sizes.

channel_tests = \
	tests/channel/conformance \
	tests/channel/learning \
	tests/channel/many_nodes \
	tests/channel/memory \
	tests/channel/protocol \
	tests/channel/timing \
	tests/channel/unreserve
check_PROGRAMS += $(channel_tests)
TESTS += $(channel_tests)

tests_channel_many_nodes_LDADD = libpxtools.la $(SPY_LDADD)
tests_channel_memory_LDADD = $(HEAP_LDADD)
tests_channel_memory_LDFLAGS = $(WRAP_HEAP)
tests_channel_protocol_LDADD = $(SPY_LDADD)
