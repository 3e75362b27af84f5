check_PROGRAMS += tests/collective/collective tests/collective/first_try
TESTS += tests/collective/collective tests/collective/first_try
tests_collective_collective_SOURCES = \
	tests/collective/changes.c \
	tests/collective/exact.c \
	tests/collective/fan_in.c \
	tests/collective/send_recv.c \
	tests/collective/located.c \
	tests/collective/main.c \
	tests/collective/mistakes.c \
	tests/collective/movement.c \
	tests/collective/plan_ops.c \
	tests/collective/reduce_with.c \
	tests/collective/reductions.c \
	tests/collective/suite.h
