#include "context/arguments.h"

#include "base/sort.h"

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

/* An entry of either kind of list, with its place there. */
typedef struct placed {
    union {
        int rank;
        px_outgoing send;
        px_incoming slot;
    } entry;
    size_t position;
} placed;

static inline bool is_earlier(const void *first, const void *second)
{
    const placed *a = first, *b = second;
    return a->entry.rank != b->entry.rank ? a->entry.rank < b->entry.rank
                                          : a->position < b->position;
}

/* px_sort alone would not keep the order among the entries of one rank. */
PX_INLINE void order(pexch_request *request, void *list, size_t count, size_t size)
{
    unsigned char *entries = list;
    size_t n_sorted = 1;
    while (n_sorted < count &&
           !px_has_lower_rank(entries + n_sorted * size, entries + (n_sorted - 1) * size))
        n_sorted++;
    placed *copies = n_sorted < count ? px_scratch(request, count, sizeof *copies) : NULL;
    if (!copies)
        return;
    for (size_t i = 0; i < count; i++) {
        memcpy(&copies[i].entry, entries + i * size, size);
        copies[i].position = i;
    }
    px_sort(copies, count, sizeof *copies, is_earlier);
    for (size_t i = 0; i < count; i++)
        memcpy(entries + i * size, &copies[i].entry, size);
}

void px_order_sends(pexch_request *request, px_outgoing *sends, size_t count)
{
    order(request, sends, count, sizeof *sends);
}

void px_order_slots(pexch_request *request, px_incoming *slots, size_t count)
{
    order(request, slots, count, sizeof *slots);
}

size_t px_check_distinct(pexch_request *request, px_outgoing *sends, size_t count)
{
    px_sort_sends_by_rank(sends, count);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (sends[i].rank == sends[kept - 1].rank)
            px_fail(request, PEXCH_ERR_ARGUMENT, "destination %d is listed twice", sends[i].rank);
        else if (kept++ != i)
            sends[kept - 1] = sends[i];
    }
    return kept;
}
