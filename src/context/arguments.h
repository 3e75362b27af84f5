/* Checks that many calls share. Each fails the request with PEXCH_ERR_ARGUMENT and returns false.
 */
#ifndef PX_CONTEXT_ARGUMENTS_H
#define PX_CONTEXT_ARGUMENTS_H

#include "context/call.h"

/* role is "root", "destination" or the like. */
static inline bool px_check_rank(pexch_request *request, const char *role, int rank)
{
    const int size = request->engine->size;
    if (PX_LIKELY((unsigned)rank < (unsigned)size))
        return true;
    px_fail(request, PEXCH_ERR_ARGUMENT, "%s %d is not among the ranks 0 to %d", role, rank,
            size - 1);
    return false;
}

static inline bool px_check_tag(pexch_request *request, int tag)
{
    if (tag < 0)
        px_fail(request, PEXCH_ERR_ARGUMENT, "tag %d is negative", tag);
    return tag >= 0;
}

/* Also makes it the request's element size. */
static inline bool px_check_elem_size(pexch_request *request, size_t elem_size)
{
    if (elem_size == 0)
        px_fail(request, PEXCH_ERR_ARGUMENT, "the element size is 0");
    else
        request->elem_size = elem_size;
    return elem_size != 0;
}

static inline bool px_is_countable(size_t count, size_t elem_size)
{
    ptrdiff_t bytes = 0;
    /* The first test is quicker, and settles nearly every case. */
    return PX_LIKELY((count | elem_size) <= INT32_MAX && PTRDIFF_MAX > INT32_MAX) ||
           !__builtin_mul_overflow(count, elem_size, &bytes);
}

PX_COLD void px_fail_array(pexch_request *request, const char *what, const void *data, size_t count,
                           size_t elem_size);

/* That what (such as "data" or "sends") is there, and that its size in bytes can be counted. */
static inline bool px_check_array(pexch_request *request, const char *what, const void *data,
                                  size_t count, size_t elem_size)
{
    const bool sound = (data || count == 0) && px_is_countable(count, elem_size);
    if (!sound)
        px_fail_array(request, what, data, count, elem_size);
    return sound;
}

PX_COLD void px_fail_payload(pexch_request *request, const char *role, int rank, const void *data,
                             size_t count);

PX_INLINE bool px_check_payload(pexch_request *request, const char *role, int rank,
                                const void *data, size_t count)
{
    if (PX_LIKELY(data && px_is_countable(count, request->elem_size)))
        return true;
    px_fail_payload(request, role, rank, data, count);
    return false;
}

/* Whether px_check_sends would find no fault with a message, and keep it. */
PX_INLINE bool px_is_sound(const pexch_request *request, const pexch_message *send)
{
    return PX_LIKELY(send && send->data && send->count > 0 &&
                     (unsigned)send->rank < (unsigned)request->engine->size &&
                     px_is_countable(send->count, request->elem_size));
}

/* Both sort a list by rank, and keep the order among the entries of one rank. */
void px_order_sends(pexch_request *request, px_outgoing *sends, size_t count);
void px_order_slots(pexch_request *request, px_incoming *slots, size_t count);

/* Sorts a list that is not empty by rank, and fails the request if a rank occurs twice. Keeps one
 * entry of each rank, and returns how many are left. */
size_t px_check_distinct(pexch_request *request, px_outgoing *sends, size_t count);

/* Checks a list of messages with the request's element size, and copies those that are not empty
 * to scratch memory, in their order, lent, with these px_send_flags. Sets *n_sends to their
 * number. One that is at fault but has a rank is kept as a PX_FAILURE. */
PX_INLINE px_outgoing *px_copy_sends(pexch_request *request, const pexch_message *sends,
                                     size_t *n_sends, unsigned flags)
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
        if (px_check_payload(request, "destination", send->rank, send->data, send->count)) {
            *out = (px_outgoing){send->rank, flags, send->data, send->count * request->elem_size,
                                 NULL};
            px_call_lend(request, out->rank, out->data, out->bytes);
        } else {
            *out = (px_outgoing){.rank = send->rank, .flags = PX_FAILURE};
        }
    }
    *n_sends = count;
    return checked;
}

/* The same for slots. One that is at fault but has a rank still discards that rank's message. */
PX_INLINE px_incoming *px_copy_slots(pexch_request *request, const pexch_slot *slots,
                                     size_t *n_slots)
{
    const size_t listed =
        px_check_array(request, "recvs", slots, *n_slots, sizeof(px_incoming)) ? *n_slots : 0;
    px_incoming *checked = px_scratch(request, listed, sizeof *checked);
    size_t count = 0;
    for (size_t i = 0; checked && i < listed; i++) {
        const pexch_slot *slot = &slots[i];
        if (slot->count == 0 || !px_check_rank(request, "source", slot->rank))
            continue;
        if (px_check_payload(request, "source", slot->rank, slot->data, slot->count))
            checked[count++] =
                (px_incoming){slot->rank, 0, slot->count * request->elem_size, slot->data, NULL};
        else
            checked[count++] = (px_incoming){.rank = slot->rank, .flags = PX_DISCARD};
    }
    *n_slots = count;
    return checked;
}

/* px_copy_sends for a list that may name a rank only once. The copy is by ascending rank. */
PX_INLINE px_outgoing *px_check_sends(pexch_request *request, const pexch_message *sends,
                                      size_t *n_sends, unsigned flags)
{
    px_outgoing *checked = px_copy_sends(request, sends, n_sends, flags);
    if (*n_sends > 1)
        *n_sends = px_check_distinct(request, checked, *n_sends);
    return checked;
}

#endif
