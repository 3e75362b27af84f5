libpexch_la_SOURCES += \
	src/collective/allgather.c \
	src/collective/allgather.h \
	src/collective/barrier.c \
	src/collective/bcast.c \
	src/collective/butterfly.c \
	src/collective/changes.c \
	src/collective/collective.c \
	src/collective/collective.h \
	src/collective/contribution.h \
	src/collective/difference.c \
	src/collective/difference.h \
	src/collective/exact.c \
	src/collective/exact.h \
	src/collective/fan_in.c \
	src/collective/gather.c \
	src/collective/domain.c \
	src/collective/domain.h \
	src/collective/send_recv.c \
	src/collective/pipeline.c \
	src/collective/pipeline.h \
	src/collective/prefix.c \
	src/collective/reduce.c \
	src/collective/reduction.c \
	src/collective/reduction.h \
	src/collective/scatter.c \
	src/collective/sum_exact.c
