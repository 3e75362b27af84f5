libpexch_la_SOURCES += \
	src/copy/add.h \
	src/copy/combine.c \
	src/copy/copy.c \
	src/copy/copy.h \
	src/copy/crossed.c \
	src/copy/folds.c \
	src/copy/kernels.c \
	src/copy/kernels.h \
	src/copy/move.c \
	src/copy/move.h \
	src/copy/team.c \
	src/copy/team.h
