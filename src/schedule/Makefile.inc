libpexch_la_SOURCES += \
	src/schedule/device.c \
	src/schedule/device.h \
	src/schedule/device_image.c \
	src/schedule/device_image.h \
	src/schedule/flow.c \
	src/schedule/flow.h \
	src/schedule/mpi_route.c \
	src/schedule/mpi_route.h \
	src/schedule/neighborhood.c \
	src/schedule/neighborhood.h \
	src/schedule/notice.c \
	src/schedule/notice.h \
	src/schedule/pattern.c \
	src/schedule/pattern.h \
	src/schedule/pieces.c \
	src/schedule/pieces.h \
	src/schedule/programs.c \
	src/schedule/programs.h \
	src/schedule/run.c \
	src/schedule/run.h \
	src/schedule/run_state.h \
	src/schedule/schedule.c \
	src/schedule/schedule.h \
	src/schedule/shm_route.c \
	src/schedule/shm_route.h
