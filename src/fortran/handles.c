/* Handles, contexts and requests. */
#include "binding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PX_EXPORT pexch_status pexch_fortran_test(px_pending *pending, bool *done)
{
    return px_finish(pexch_test(&pending->request, done), pending->fault, NULL);
}

PX_EXPORT pexch_status pexch_fortran_wait(px_pending *pending)
{
    return px_finish(pexch_wait(&pending->request), pending->fault, NULL);
}

PX_EXPORT pexch_status pexch_fortran_wait_any(const CFI_cdesc_t *list, int *index)
{
    const size_t count = px_list_length(list);
    *index = 0;
    pexch_request **requests = calloc(count + 1, sizeof(pexch_request *));
    if (!requests) {
        px_binding_refuse("pexch_wait_any: there is no memory for the list");
        return PEXCH_ERR_MEMORY;
    }
    for (size_t k = 0; k < count; k++)
        requests[k] = ((const px_pending *)px_list_entry(list, k))->request;
    size_t position = count;
    const pexch_status status = pexch_wait_any(requests, count, &position);
    const char *fault = NULL;
    if (position < count) {
        px_pending *ended = px_list_entry(list, position);
        ended->request = requests[position];
        fault = ended->fault;
        *index = (int)position + 1;
    }
    free(requests);
    return px_finish(status, fault, NULL);
}

px_handle *px_handle_new(const px_handle *context, const CFI_cdesc_t *text)
{
    const char *characters = text->base_addr;
    size_t length = text->elem_len;
    while (length > 0 && characters[length - 1] == ' ')
        length--;
    px_handle *handle = calloc(1, sizeof *handle + length + 1);
    if (handle && length > 0)
        memcpy(handle->text, characters, length);
    if (handle && context)
        handle->n_ranks = context->n_ranks;
    if (handle)
        handle->blocks[PX_FROM].count = handle->blocks[PX_TO].count = 1;
    return handle;
}

const char *px_handle_text(const px_handle *handle)
{
    return handle && handle->text[0] ? handle->text : NULL;
}

/* Serves all three kinds of handle, as the library's destroy calls accept NULL. */
static void destroy(px_handle **place)
{
    px_handle *handle = *place;
    if (!handle)
        return;
    pexch_plan_destroy(handle->plan);
    pexch_channel_destroy(handle->channel);
    if (!handle->borrowed)
        pexch_context_destroy(handle->context);
    free(handle->lists[0].data);
    free(handle->lists[1].data);
    free(handle->blocks[PX_FROM].list);
    free(handle->blocks[PX_TO].list);
    while (handle->faults) {
        px_sentence *first = handle->faults;
        handle->faults = first->next;
        free(first);
    }
    free(handle);
    *place = NULL;
}

PX_EXPORT void pexch_fortran_context_destroy(px_handle **context)
{
    destroy(context);
}

PX_EXPORT void pexch_fortran_channel_destroy(px_handle **channel)
{
    destroy(channel);
}

PX_EXPORT void pexch_fortran_plan_destroy(px_handle **plan)
{
    destroy(plan);
}

pexch_status px_handle_keep(pexch_status status, const char *fault, px_handle *made,
                            px_handle **out)
{
    status = px_finish(status, made ? fault : "there is no memory for the handle", NULL);
    *out = made;
    if (status != PEXCH_OK)
        destroy(out);
    return status;
}

/* A repeated mistake takes no more memory. */
const char *px_fault_keep(px_handle *handle, const char *format, ...)
{
    char text[PX_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const px_sentence *known = handle->faults; known; known = known->next)
        if (strcmp(known->text, text) == 0)
            return known->text;
    const size_t bytes = strlen(text) + 1;
    px_sentence *made = malloc(sizeof *made + bytes);
    if (!made)
        return "there is no memory to describe the fault";
    made->next = handle->faults;
    handle->faults = made;
    return memcpy(made->text, text, bytes);
}

bool px_make_room(px_scratch *scratch, size_t bytes)
{
    if (bytes <= scratch->bytes)
        return true;
    char *data = realloc(scratch->data, bytes);
    if (data)
        *scratch = (px_scratch){data, bytes};
    return data;
}

size_t px_list_length(const CFI_cdesc_t *list)
{
    return list->base_addr && list->dim[0].extent > 0 ? (size_t)list->dim[0].extent : 0;
}

void *px_list_entry(const CFI_cdesc_t *list, size_t position)
{
    return (char *)list->base_addr + (CFI_index_t)position * list->dim[0].sm;
}

px_list px_list_refused(size_t count, px_note *common, const char *fault)
{
    common->fault = fault;
    return (px_list){NULL, count};
}

static bool holds_data(px_list messages)
{
    const pexch_message *list = messages.entries;
    for (size_t k = 0; list && k < messages.count; k++)
        if (list[k].count > 0)
            return true;
    return false;
}

const char px_mixed_types[] = "the arrays of one call differ in type";

px_list px_list_copy(px_handle *handle, int space, const CFI_cdesc_t *list, px_note *common)
{
    size_t count = px_list_length(list);
    size_t plain_size = list->elem_len - sizeof(px_note);
    if (!handle)
        return (px_list){0};
    if (!px_make_room(&handle->lists[space], count * plain_size))
        return px_list_refused(count, common, "there is no memory for the list");
    for (size_t k = 0; k < count; k++) {
        const char *entry = px_list_entry(list, k);
        px_note note;
        memcpy(&note, entry + plain_size, sizeof note);
        common->kind |= common->kind ? note.kind & PX_TRAITS : note.kind;
        if (!common->fault)
            common->fault = note.fault;
        if (note.kind && (note.kind ^ common->kind) & ~PX_TRAITS)
            common->fault = px_mixed_types;
        memcpy(handle->lists[space].data + k * plain_size, entry, plain_size);
    }
    return (px_list){handle->lists[space].data, count};
}

px_list px_list_of(px_handle *handle, int space, const CFI_cdesc_t *list, px_note *common)
{
    const px_list copy = px_list_copy(handle, space, list, common);
    return common->fault == px_mixed_types ? (px_list){NULL, copy.count} : copy;
}

PX_EXPORT pexch_status pexch_fortran_context_create(int fortran_comm, const CFI_cdesc_t *options,
                                                    px_handle **context)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    *context = NULL;
    if (!started || ended) { /* when even converting the handle may abort */
        px_binding_refuse("pexch_context_create: MPI is not running");
        return PEXCH_ERR_STATE;
    }
    MPI_Comm comm = MPI_Comm_f2c((MPI_Fint)fortran_comm);
    px_handle *made = px_handle_new(NULL, options);
    pexch_status status = pexch_context_create(comm, px_handle_text(made), PX_PLACE(made, context));
    int n_ranks = 0;
    if (status == PEXCH_OK && comm != MPI_COMM_NULL)
        MPI_Comm_size(comm, &n_ranks);
    if (made)
        made->n_ranks = (size_t)n_ranks;
    return px_handle_keep(status, NULL, made, context);
}

/* The ranks are counted, as pexch_exchange_dense checks the length of counts against them. */
PX_EXPORT pexch_status pexch_fortran_context_from_c(pexch_context *pointer, px_handle **context)
{
    *context = NULL;
    if (!pointer)
        return px_binding_refuse("pexch_context_from_c: the pointer is null");
    px_handle *made = calloc(1, sizeof *made);
    const int32_t one = 1;
    int32_t n_ranks = 0;
    pexch_status status =
        pexch_allreduce(pointer, &one, made ? &n_ranks : NULL, 1, PEXCH_INT32, PEXCH_SUM, NULL);
    if (made) {
        made->context = pointer;
        made->borrowed = true;
        made->n_ranks = (size_t)n_ranks;
    }
    return px_handle_keep(status, NULL, made, context);
}

PX_EXPORT pexch_context *pexch_fortran_context_to_c(px_handle **context)
{
    return PX_GET(*context, context);
}

PX_EXPORT bool pexch_fortran_context_setting(px_handle **context, int index, pexch_setting *setting)
{
    return pexch_context_setting(PX_GET(*context, context), (size_t)index, setting);
}

PX_EXPORT pexch_status pexch_fortran_context_drain(px_handle **context, px_pending *pending)
{
    pexch_status status =
        pexch_context_drain(PX_GET(*context, context), PX_PLACE(pending, request));
    return px_finish(status, NULL, pending);
}

PX_EXPORT pexch_status pexch_fortran_context_reset_stats(px_handle **context)
{
    return px_finish(pexch_context_reset_stats(PX_GET(*context, context)), NULL, NULL);
}

PX_EXPORT pexch_status pexch_fortran_context_record(px_handle **context, const CFI_cdesc_t *name,
                                                    const CFI_cdesc_t *sends, bool everywhere)
{
    px_handle *named = px_handle_new(NULL, name);
    if (!named) {
        px_binding_refuse("pexch_context_record: there is no memory for the name");
        return PEXCH_ERR_MEMORY;
    }
    px_note note = {0};
    const px_list list = px_list_of(*context, 0, sends, &note);
    if (!note.kind && !note.fault && holds_data(list))
        note.fault = PX_UNTYPED;
    pexch_message *messages = (pexch_message *)list.entries;
    for (size_t k = 0; messages && k < list.count; k++)
        messages[k].count *= note.kind;
    /* The count of an array that cannot be used is not its size, so the list is refused. */
    const pexch_status status =
        pexch_context_record(PX_GET(*context, context), px_handle_text(named),
                             note.fault ? NULL : messages, list.count, everywhere);
    free(named);
    return px_finish(status, note.fault, NULL);
}

/* Of a channel or a plan, with the string padded by blanks. */
PX_EXPORT pexch_status pexch_fortran_stats(const px_handle *handle, pexch_stats *stats)
{
    pexch_status status = handle && handle->plan
                              ? pexch_plan_stats(handle->plan, stats)
                              : pexch_channel_stats(PX_GET(handle, channel), stats);
    size_t length = status == PEXCH_OK ? strlen(stats->algorithms) : 0;
    memset(stats->algorithms + length, ' ', sizeof stats->algorithms - length);
    return px_finish(status, NULL, NULL);
}
