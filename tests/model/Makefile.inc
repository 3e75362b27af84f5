# Spin models of the protocols.

PHONY_TARGETS += check-model
check-model:
	$(srcdir)/tests/model/check.sh

EXTRA_DIST += \
	tests/model/arena.pml \
	tests/model/check.sh \
	tests/model/doorbell.pml \
	tests/model/mailbox.pml \
	tests/model/memory.pml \
	tests/model/nbx.pml \
	tests/model/ring.pml \
	tests/model/schedule.pml \
	tests/model/wire.pml
