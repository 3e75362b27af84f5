/* Checks that many calls share. Each fails the request with PEXCH_ERR_ARGUMENT and returns false.
 */
#ifndef PX_CONTEXT_ARGUMENTS_H
#define PX_CONTEXT_ARGUMENTS_H

#include "transfer/transfer.h"

/* role is "root", "destination" or the like. */
static inline bool px_check_rank(pexch_request *request, const char *role, int rank)
{
    const int size = request->engine->size;
    if (rank >= 0 && rank < size)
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
    return !__builtin_mul_overflow(count, elem_size, &bytes);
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

/* Checks a list of messages with the request's element size, and copies those that are not empty
 * to scratch memory, by ascending rank, lent, with these px_send_flags. Sets *n_sends to their
 * number. One that is at fault but has a rank is kept as a PX_FAILURE. */
px_outgoing *px_check_sends(pexch_request *request, const pexch_message *sends, size_t *n_sends,
                            unsigned flags);

/* The same for slots. One that is at fault but has a rank still discards that rank's message. */
px_incoming *px_check_slots(pexch_request *request, const pexch_slot *slots, size_t *n_slots);

#endif
