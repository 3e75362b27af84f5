libpexch_la_SOURCES += \
	src/plan/builder.c \
	src/plan/builder.h \
	src/plan/fields.c \
	src/plan/fields.h \
	src/plan/ghosts.c \
	src/plan/ghosts.h \
	src/plan/grid.c \
	src/plan/grid.h \
	src/plan/grid_boxes.c \
	src/plan/grid_check.c \
	src/plan/grid_directory.c \
	src/plan/grid_split.c \
	src/plan/ids.c \
	src/plan/indices.c \
	src/plan/kernels.c \
	src/plan/kernels.h \
	src/plan/lists.c \
	src/plan/move.c \
	src/plan/move.h \
	src/plan/plan.c \
	src/plan/plan.h \
	src/plan/run.c \
	src/plan/setup.c \
	src/plan/setup.h \
	src/plan/share.h \
	src/plan/sort.c \
	src/plan/sort.h
