# Options and the environment.

settings_tests = tests/settings/settings
check_PROGRAMS += $(settings_tests)
TESTS += $(settings_tests)
