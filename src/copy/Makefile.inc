libpexch_la_SOURCES += \
	src/copy/crossed.c \
	src/copy/folds.c \
	src/copy/folds.h \
	src/copy/kernels.c \
	src/copy/kernels.h \
	src/copy/move.c \
	src/copy/move.h \
	src/copy/team.c \
	src/copy/team.h
