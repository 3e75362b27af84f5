libpexch_la_SOURCES += src/base/arithmetic.c src/base/arithmetic.h
