libpexch_la_SOURCES += \
	src/csr/check.c \
	src/csr/check.h \
	src/csr/distribute.c \
	src/csr/product.c
