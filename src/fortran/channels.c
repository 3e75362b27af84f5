/* Exchanges, streams and the collectives of unknown size. */
#include "binding.h"

/* Ends a call that replaces what the channel holds. One that found it busy has replaced nothing. */
static pexch_status finish_receiving(pexch_status status, px_handle *channel, size_t elem_size,
                                     const char *fault, px_pending *pending)
{
    if (channel && status != PEXCH_ERR_STATE)
        channel->elem_size = elem_size;
    return px_finish(status, fault, pending);
}

/* Takes away the data but keeps the ranks, so that those which wait for this one are told. */
static void withhold_data(px_list sends, px_list recvs)
{
    pexch_message *messages = (pexch_message *)sends.entries;
    pexch_slot *slots = (pexch_slot *)recvs.entries;
    for (size_t k = 0; messages && k < sends.count; k++)
        messages[k].data = NULL;
    for (size_t k = 0; slots && k < recvs.count; k++)
        slots[k].data = NULL;
}

PX_EXPORT pexch_status pexch_fortran_exchange_buf(px_handle **context, const CFI_cdesc_t *sends,
                                                  const CFI_cdesc_t *recvs, int tag,
                                                  px_pending *pending)
{
    px_note note = {0};
    px_list out = px_list_copy(*context, 0, sends, &note);
    px_list in = px_list_copy(*context, 1, recvs, &note);
    const bool is_untyped = !note.kind && !note.fault && out.count + in.count > 0;
    if (is_untyped)
        note.fault = PX_UNTYPED;
    if (is_untyped || note.fault == px_mixed_types)
        withhold_data(out, in);
    pexch_status status =
        pexch_exchange_buf(PX_GET(*context, context), out.entries, out.count, in.entries, in.count,
                           note.kind ? note.kind : 1, tag, PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_channel_create(px_handle **context, const CFI_cdesc_t *name,
                                                    px_handle **channel)
{
    px_handle *made = px_handle_new(*context, name);
    pexch_status status = pexch_channel_create(PX_GET(*context, context), px_handle_text(made),
                                               PX_PLACE(made, channel));
    return px_handle_keep(status, NULL, made, channel);
}

PX_EXPORT pexch_status pexch_fortran_channel_create_neighbors(px_handle **context,
                                                              const CFI_cdesc_t *name,
                                                              const CFI_cdesc_t *destinations,
                                                              px_handle **channel)
{
    px_handle *made = px_handle_new(*context, name);
    px_view ranks = px_view_of_list(destinations);
    pexch_status status =
        pexch_channel_create_neighbors(PX_GET(*context, context), px_handle_text(made), ranks.data,
                                       ranks.count, PX_PLACE(made, channel));
    return px_handle_keep(status, ranks.fault, made, channel);
}

PX_EXPORT pexch_status pexch_fortran_exchange(px_handle **channel, const CFI_cdesc_t *sends,
                                              const px_array *mold, px_pending *pending)
{
    px_note note = {.kind = px_view_of(mold).elem_size};
    px_list list = px_list_of(*channel, 0, sends, &note);
    pexch_status status = pexch_exchange(PX_GET(*channel, channel), list.entries, list.count,
                                         note.kind, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, note.kind, note.fault, pending);
}

static const char *counts_fault(px_view counts, size_t n_ranks, size_t available)
{
    if (n_ranks > 0 && counts.count != n_ranks)
        return "counts must have one entry for each rank";
    for (size_t rank = 0; rank < n_ranks; rank++) {
        size_t count = ((const size_t *)counts.data)[rank];
        if (count > available)
            return "counts are negative, or add up to more than the size of data";
        available -= count;
    }
    return NULL;
}

PX_EXPORT pexch_status pexch_fortran_exchange_dense(px_handle **channel, const px_array *data,
                                                    const CFI_cdesc_t *counts, px_pending *pending)
{
    px_view view = px_view_of(data);
    px_view sizes = px_view_of_list(counts);
    const char *fault = view.fault ? view.fault : sizes.fault;
    if (!fault && *channel)
        fault = counts_fault(sizes, (*channel)->n_ranks, view.count);
    pexch_status status =
        pexch_exchange_dense(PX_GET(*channel, channel), view.data, fault ? NULL : sizes.data,
                             view.elem_size, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, view.elem_size, fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_exchange_sizes(px_handle **channel, const CFI_cdesc_t *sends,
                                                    px_pending *pending)
{
    px_note note = {0};
    px_list list = px_list_of(*channel, 0, sends, &note);
    pexch_status status = pexch_exchange_sizes(PX_GET(*channel, channel), list.entries, list.count,
                                               PX_PLACE(pending, request));
    return finish_receiving(status, *channel, 0, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_append(px_handle **channel, int rank, const px_array *data)
{
    px_view view = px_view_of(data);
    pexch_status status =
        pexch_append(PX_GET(*channel, channel), rank, view.data, view.count * view.elem_size);
    return px_finish(status, view.fault, NULL);
}

PX_EXPORT pexch_status pexch_fortran_reserve(px_handle **channel, int rank, size_t bytes,
                                             void **space)
{
    return px_finish(pexch_reserve(PX_GET(*channel, channel), rank, bytes, space), NULL, NULL);
}

PX_EXPORT pexch_status pexch_fortran_unreserve(px_handle **channel, int rank, size_t bytes)
{
    return px_finish(pexch_unreserve(PX_GET(*channel, channel), rank, bytes), NULL, NULL);
}

PX_EXPORT pexch_status pexch_fortran_flush(px_handle **channel, px_pending *pending)
{
    pexch_status status = pexch_flush(PX_GET(*channel, channel), PX_PLACE(pending, request));
    return finish_receiving(status, *channel, 1, NULL, pending);
}

/* Fills in messages, if that is present, and returns their number. */
PX_EXPORT int pexch_fortran_received(px_handle **channel, px_message *messages)
{
    const pexch_message *received = NULL;
    size_t count = *channel ? pexch_received((*channel)->channel, &received) : 0;
    for (size_t k = 0; messages && k < count; k++)
        messages[k] = (px_message){received[k], {(*channel)->elem_size, NULL}};
    return (int)count;
}

PX_EXPORT px_message pexch_fortran_received_from(px_handle **channel, int rank)
{
    return (px_message){pexch_received_from(PX_GET(*channel, channel), rank),
                        {*channel ? (*channel)->elem_size : 0, NULL}};
}

/* The library counts in the elements that were sent, and Fortran in those of data. Only bytes, as
 * from a stream, may become elements of another size. */
PX_EXPORT pexch_status pexch_fortran_received_copy(px_handle **channel, const CFI_cdesc_t *data,
                                                   size_t *count)
{
    size_t total = 0;
    pexch_status status = pexch_received_copy(PX_GET(*channel, channel), NULL, 0, &total);
    if (count)
        *count = total;
    if (status != PEXCH_OK || !data || total == 0 || !*channel)
        return px_finish(status, NULL, NULL);
    px_view view = px_view_of_packed(data);
    size_t sent_size = (*channel)->elem_size;
    size_t ratio = sent_size == 1 ? view.elem_size : 1;
    if (view.fault)
        return px_binding_refuse("pexch_received_copy: %s", view.fault);
    if (sent_size == 0)
        return px_binding_refuse("pexch_received_copy: the last exchange brought only sizes");
    if (sent_size * ratio != view.elem_size || ratio == 0 || total % ratio != 0)
        return px_binding_refuse(
            "pexch_received_copy: %zu elements of %zu bytes came, but those of the "
            "array have %zu bytes",
            total, sent_size, view.elem_size);
    if (count)
        *count = total / ratio;
    if (total / ratio > view.count)
        return px_binding_refuse("pexch_received_copy: %zu elements came, but the array holds %zu",
                                 total / ratio, view.count);
    return px_finish(pexch_received_copy((*channel)->channel, view.data, total, NULL), NULL, NULL);
}

PX_EXPORT pexch_status pexch_fortran_any_sent(px_handle **channel, bool *any)
{
    return px_finish(pexch_any_sent(PX_GET(*channel, channel), any), NULL, NULL);
}

PX_EXPORT const char *pexch_fortran_channel_algorithm(px_handle **channel, const char **reason)
{
    return pexch_channel_algorithm(PX_GET(*channel, channel), reason);
}

PX_EXPORT pexch_status pexch_fortran_bcast(px_handle **channel, int root, const px_array *data,
                                           px_pending *pending)
{
    px_view view = px_view_of(data);
    pexch_status status = pexch_bcast(PX_GET(*channel, channel), root, view.data, view.count,
                                      view.elem_size, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, view.elem_size, view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_scatter(px_handle **channel, int root,
                                             const CFI_cdesc_t *sends, const px_array *mold,
                                             px_pending *pending)
{
    px_note note = {.kind = px_view_of(mold).elem_size};
    px_list list = px_list_of(*channel, 0, sends, &note);
    pexch_status status = pexch_scatter(PX_GET(*channel, channel), root, list.entries, list.count,
                                        note.kind, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, note.kind, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_gather(px_handle **channel, int root, const px_array *data,
                                            px_pending *pending)
{
    px_view view = px_view_of(data);
    pexch_status status = pexch_gather(PX_GET(*channel, channel), root, view.data, view.count,
                                       view.elem_size, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, view.elem_size, view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_allgather(px_handle **channel, const px_array *data,
                                               px_pending *pending)
{
    px_view view = px_view_of(data);
    pexch_status status = pexch_allgather(PX_GET(*channel, channel), view.data, view.count,
                                          view.elem_size, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, view.elem_size, view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_allgather_changes(px_handle **channel, const px_array *data,
                                                       size_t *sent_bytes, px_pending *pending)
{
    px_view view = px_view_of(data);
    pexch_status status =
        pexch_allgather_changes(PX_GET(*channel, channel), view.data, view.count, view.elem_size,
                                sent_bytes, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, view.elem_size, view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_fan_in(px_handle **channel, int root, const CFI_cdesc_t *steps,
                                            const px_array *data, pexch_merge *merge, void **user,
                                            px_pending *pending)
{
    px_view path = px_view_of_list(steps);
    px_view view = px_view_of(data);
    pexch_status status = pexch_fan_in(PX_GET(*channel, channel), root, path.data, path.count,
                                       view.data, view.count * view.elem_size, merge,
                                       user ? *user : NULL, PX_PLACE(pending, request));
    return finish_receiving(status, *channel, 1, path.fault ? path.fault : view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_send(px_handle **context, int rank, const px_array *data,
                                          int tag, px_pending *pending)
{
    px_view view = px_view_of(data);
    pexch_status status = pexch_send(PX_GET(*context, context), rank, view.data, view.count,
                                     view.elem_size, tag, PX_PLACE(pending, request));
    return px_finish(status, view.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_recv(px_handle **channel, int rank, const px_array *mold,
                                          int tag, int *source, px_pending *pending)
{
    size_t elem_size = px_view_of(mold).elem_size;
    pexch_status status = pexch_recv(PX_GET(*channel, channel), rank, elem_size, tag, source,
                                     PX_PLACE(pending, request));
    return finish_receiving(status, *channel, elem_size, NULL, pending);
}
