#include "shm/mailbox.h"

enum { SHELF_BYTES = 64 * 1024, ON_SHELF = SHELF_BYTES / sizeof(px_mailbox) };

/* While the area has room, so few are looked at that making many plans takes linear time. */
enum { MOST_LOOKS = 64 };

static size_t shelf_start(const px_segment *segment, int owner, size_t number)
{
    return px_segment_mailboxes_start(segment, (size_t)owner) + number / ON_SHELF * SHELF_BYTES;
}

static size_t offset_in_area(size_t number)
{
    return number / ON_SHELF * SHELF_BYTES + number % ON_SHELF * sizeof(px_mailbox);
}

static px_mailbox *find(px_segment *segment, px_pool *pool, int owner, size_t number)
{
    px_mailbox *shelf =
        px_segment_map_for_good(segment, pool, shelf_start(segment, owner, number), SHELF_BYTES);
    return shelf ? &shelf[number % ON_SHELF] : NULL;
}

static px_mailbox *reuse(px_segment *segment, px_pool *pool, int index, size_t most_looks,
                         size_t *number)
{
    for (size_t look = 0; look < most_looks && look < segment->n_mailboxes; look++) {
        *number = segment->mailbox_looks++ % segment->n_mailboxes;
        px_mailbox *mailbox = find(segment, pool, index, *number);
        if (atomic_load_explicit(&mailbox->holders, memory_order_acquire) == 0)
            return mailbox;
    }
    return NULL;
}

static px_mailbox *add(px_segment *segment, px_pool *pool, int index, size_t *number)
{
    const size_t start = px_segment_mailboxes_start(segment, (size_t)index);
    const size_t offset = offset_in_area(segment->n_mailboxes), end = offset + sizeof(px_mailbox);
    if (end > segment->mailboxes_bytes ||
        !px_segment_reserve(segment->file, start + offset, start + end))
        return NULL;
    px_mailbox *mailbox = find(segment, pool, index, segment->n_mailboxes);
    if (mailbox)
        *number = segment->n_mailboxes++;
    return mailbox;
}

px_mailbox *px_mailbox_take(px_segment *segment, px_pool *pool, int index, size_t *number)
{
    px_mailbox *mailbox = reuse(segment, pool, index, MOST_LOOKS, number);
    if (!mailbox && !(mailbox = add(segment, pool, index, number)) &&
        !(mailbox = reuse(segment, pool, index, SIZE_MAX, number)))
        return NULL;
    memset(mailbox->slots, 0, sizeof mailbox->slots);
    atomic_store_explicit(&mailbox->holders, 1, memory_order_release);
    return mailbox;
}

px_mailbox *px_mailbox_join(px_segment *segment, px_pool *pool, int owner, size_t number)
{
    px_mailbox *mailbox = find(segment, pool, owner, number);
    if (mailbox)
        atomic_fetch_add_explicit(&mailbox->holders, 1, memory_order_acquire);
    return mailbox;
}
