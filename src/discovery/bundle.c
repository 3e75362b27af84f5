#include "discovery/bundle.h"

#include "base/sort.h"

static bool add(px_engine *engine, px_bundler *bundler, px_record record, const void *data,
                px_buffer *holder)
{
    const size_t bytes = (bundler->count + 1) * sizeof(px_item);
    px_item *items = px_pool_grow(&engine->pool, bundler->items, bytes);
    if (!items) {
        px_engine_starved(engine, bytes);
        return false;
    }
    bundler->items = items;
    items[bundler->count++] = (px_item){engine->rank, record, data, holder};
    return true;
}

void px_bundler_load(pexch_request *request, px_bundler *bundler, px_outgoing *sends,
                     size_t n_sends, bool near_goes_straight)
{
    px_engine *engine = request->engine;
    const px_nodes *nodes = &engine->nodes;
    size_t n_straight = 0;
    for (size_t i = 0; i < n_sends; i++) {
        const px_outgoing send = sends[i];
        const bool straight = send.bytes > PX_MOST_BUNDLED || send.rank == engine->rank ||
                              (near_goes_straight && nodes->node_of[send.rank] == nodes->mine);
        px_record record = {.rank = engine->rank, .destination = send.rank};
        if (straight) {
            sends[n_straight++] = send;
        } else {
            record.bytes = (uint32_t)send.bytes;
            record.elem_size = (uint32_t)request->elem_size;
        }
        add(engine, bundler, record, send.data, straight ? NULL : send.buffer);
    }
    px_exchange_buf(request, 0, sends, n_straight, NULL, 0);
}

/* Takes over items that have one hop. If NULL, the context is broken. */
static px_buffer *pack(px_engine *engine, const px_item *items, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += px_record_size(&items[i].record);
    px_buffer *bundle = px_buffer_new(engine, items->hop, bytes);
    if (!bundle) {
        px_engine_starved(engine, bytes);
        return NULL;
    }
    unsigned char *at = bundle->data;
    for (const px_item *item = items; item < items + count; item++) {
        at += px_record_write(at, &item->record, item->data);
        px_buffer_release(engine, item->holder);
    }
    return bundle;
}

static size_t count_with_one_hop(const px_item *items, size_t count)
{
    size_t run = 1;
    while (run < count && items[run].hop == items->hop)
        run++;
    return run;
}

void px_bundler_ship(pexch_request *request, px_bundler *bundler, unsigned lane, px_ranks expectant)
{
    px_engine *engine = request->engine;
    px_item *items = bundler->items;
    px_sort(items, bundler->count, sizeof *items, px_has_lower_rank);
    size_t n_hops = 0;
    for (size_t at = 0; at < bundler->count; n_hops++)
        at += count_with_one_hop(items + at, bundler->count - at);
    px_outgoing *sends = px_scratch(request, n_hops, sizeof *sends);
    if (!sends)
        return;

    size_t n_sends = 0;
    size_t n_kept = 0;
    for (size_t at = 0, run = 0; at < bundler->count; at += run) {
        run = count_with_one_hop(items + at, bundler->count - at);
        if (items[at].hop == engine->rank) {
            memmove(items, items + at, run * sizeof *items);
            n_kept = run;
            continue;
        }
        px_buffer *bundle = pack(engine, items + at, run);
        if (!bundle)
            return;
        sends[n_sends] = px_outgoing_buffer(items[at].hop, bundle);
        sends[n_sends++].flags = PX_RAW;
    }
    bundler->count = n_kept;
    px_meet_send(request, lane, sends, n_sends, expectant);
}

void px_bundler_take(pexch_request *request, px_bundler *bundler)
{
    px_engine *engine = request->engine;
    for (px_buffer *bundle = px_transfers_of(request)->arrived; bundle; bundle = bundle->next) {
        for (const px_record *record = NULL; (record = px_record_next(bundle, record));) {
            if (!add(engine, bundler, *record, record + 1, px_buffer_retain(bundle)))
                return;
        }
    }
    px_buffer_release_list(engine, &px_transfers_of(request)->arrived);
}

void px_bundler_unload(pexch_request *request, px_bundler *bundler)
{
    px_engine *engine = request->engine;
    for (size_t i = 0; i < bundler->count; i++) {
        const px_item *item = &bundler->items[i];
        const px_record *record = &item->record;
        if (record->bytes == 0)
            px_receive(request, 0, &(px_incoming){.rank = record->rank, .bytes = PX_ANY_SIZE});
        else if (record->elem_size != request->elem_size)
            px_fail_elements(request, record->rank, record->bytes, record->elem_size);
        else
            px_deliver(request, px_buffer_slice(engine, item->holder, record->rank, item->data,
                                                record->bytes));
        px_buffer_release(engine, item->holder);
    }
    px_pool_give(bundler->items);
    *bundler = (px_bundler){0};
}
