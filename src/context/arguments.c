#include "context/arguments.h"

#include "context/call.h"

void px_fail_array(pexch_request *request, const char *what, const void *data, size_t count,
                   size_t elem_size)
{
    if (!data && count > 0)
        px_fail(request, PEXCH_ERR_ARGUMENT, "%s is NULL, but its count is %zu", what, count);
    else
        px_fail(request, PEXCH_ERR_ARGUMENT,
                "%s has %zu elements of %zu bytes, which is more than memory can hold", what, count,
                elem_size);
}

PX_COLD static void fault_payload(pexch_request *request, const char *role, int rank,
                                  const void *data, size_t count)
{
    char what[64];
    snprintf(what, sizeof what, "the data of %s %d", role, rank);
    px_fail_array(request, what, data, count, request->elem_size);
}

static inline bool check_payload(pexch_request *request, const char *role, int rank,
                                 const void *data, size_t count)
{
    if (data && px_is_countable(count, request->elem_size))
        return true;
    fault_payload(request, role, rank, data, count);
    return false;
}

/* Keeps the first entry of each rank in a sorted list, whose entries start with their rank. */
PX_ASIDE static size_t check_distinct(pexch_request *request, const char *role, void *list,
                                      size_t count, size_t size)
{
    char *entries = list;
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        const int rank = *(const int *)(const void *)(entries + i * size);
        if (rank == *(const int *)(const void *)(entries + (kept - 1) * size))
            px_fail(request, PEXCH_ERR_ARGUMENT, "%s %d is listed twice", role, rank);
        else if (kept++ != i)
            memcpy(entries + (kept - 1) * size, entries + i * size, size);
    }
    return kept;
}

px_outgoing *px_check_sends(pexch_request *request, const pexch_message *sends, size_t *n_sends,
                            unsigned flags)
{
    const size_t listed =
        px_check_array(request, "sends", sends, *n_sends, sizeof(px_outgoing)) ? *n_sends : 0;
    px_outgoing *checked = px_scratch(request, listed, sizeof *checked);
    size_t count = 0;
    for (size_t i = 0; checked && i < listed; i++) {
        const pexch_message *send = &sends[i];
        if (send->count == 0 || !px_check_rank(request, "destination", send->rank))
            continue;
        px_outgoing *out = &checked[count++];
        if (check_payload(request, "destination", send->rank, send->data, send->count)) {
            *out = (px_outgoing){send->rank, flags, send->data, send->count * request->elem_size,
                                 NULL};
            px_call_lend(request, out->rank, out->data, out->bytes);
        } else {
            *out = (px_outgoing){.rank = send->rank, .flags = PX_FAILURE};
        }
    }
    if (count > 1) {
        px_sort_sends_by_rank(checked, count);
        count = check_distinct(request, "destination", checked, count, sizeof *checked);
    }
    *n_sends = count;
    return checked;
}

px_incoming *px_check_slots(pexch_request *request, const pexch_slot *slots, size_t *n_slots)
{
    const size_t listed =
        px_check_array(request, "recvs", slots, *n_slots, sizeof(px_incoming)) ? *n_slots : 0;
    px_incoming *checked = px_scratch(request, listed, sizeof *checked);
    size_t count = 0;
    for (size_t i = 0; checked && i < listed; i++) {
        const pexch_slot *slot = &slots[i];
        if (slot->count == 0 || !px_check_rank(request, "source", slot->rank))
            continue;
        if (check_payload(request, "source", slot->rank, slot->data, slot->count))
            checked[count++] =
                (px_incoming){slot->rank, 0, slot->count * request->elem_size, slot->data, NULL};
        else
            checked[count++] = (px_incoming){.rank = slot->rank, .flags = PX_DISCARD};
    }
    if (count > 1) {
        px_sort_receives_by_rank(checked, count);
        count = check_distinct(request, "source", checked, count, sizeof *checked);
    }
    *n_slots = count;
    return checked;
}
