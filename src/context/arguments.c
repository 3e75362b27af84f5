#include "context/arguments.h"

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

void px_fail_payload(pexch_request *request, const char *role, int rank, const void *data,
                     size_t count)
{
    char what[64];
    snprintf(what, sizeof what, "the data of %s %d", role, rank);
    px_fail_array(request, what, data, count, request->elem_size);
}

/* Keeps the first entry of each rank in a sorted list, whose entries start with their rank. */
static size_t check_distinct(pexch_request *request, const char *role, void *list, size_t count,
                             size_t size)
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

size_t px_order_sends(pexch_request *request, px_outgoing *sends, size_t count)
{
    px_sort_sends_by_rank(sends, count);
    return check_distinct(request, "destination", sends, count, sizeof *sends);
}

size_t px_order_slots(pexch_request *request, px_incoming *slots, size_t count)
{
    px_sort_receives_by_rank(slots, count);
    return check_distinct(request, "source", slots, count, sizeof *slots);
}
