# Shared memory: its rings, its limits, and doing without it.

shm_tests = tests/shm/address_space tests/shm/shared_memory
check_PROGRAMS += $(shm_tests)
TESTS += $(shm_tests)

tests_shm_address_space_LDADD = $(INTERNAL_LDADD)

shm_scripts = tests/shm/containers.sh tests/shm/killed.sh tests/shm/ring_race.sh
check_PROGRAMS += tests/shm/tenant tests/shm/victim
TESTS += $(shm_scripts)
EXTRA_DIST += $(shm_scripts) tests/shm/ring_race.c
