/* Handles, contexts, requests and the last error. */
#include "binding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library's sentence, and after it what only this side knows. */
static _Thread_local char last_error[1024];

pexch_status px_binding_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return PEXCH_ERR_ARGUMENT;
}

pexch_status px_finish(pexch_status status, const char *fault, px_pending *pending)
{
    if (pending)
        pending->fault = fault;
    if (status == PEXCH_ERR_ARGUMENT && fault)
        return px_binding_refuse("%s (in Fortran: %s)", pexch_last_error(), fault);
    if (status != PEXCH_OK)
        snprintf(last_error, sizeof last_error, "%s", pexch_last_error());
    return status;
}

PX_EXPORT const char *pexch_fortran_last_error(void)
{
    return last_error;
}

PX_EXPORT pexch_status pexch_fortran_test(px_pending *pending, bool *done)
{
    return px_finish(pexch_test(&pending->request, done), pending->fault, NULL);
}

PX_EXPORT pexch_status pexch_fortran_wait(px_pending *pending)
{
    return px_finish(pexch_wait(&pending->request), pending->fault, NULL);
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

static bool make_room(px_scratch *scratch, size_t bytes)
{
    if (bytes > scratch->bytes) {
        free(scratch->data);
        scratch->data = malloc(bytes);
        scratch->bytes = scratch->data ? bytes : 0;
    }
    return bytes <= scratch->bytes;
}

static px_list refused_list(size_t count, px_note *common, const char *fault)
{
    common->fault = fault;
    return (px_list){NULL, count};
}

px_list px_list_of(px_handle *handle, int space, const CFI_cdesc_t *list, px_note *common)
{
    size_t count = list->base_addr && list->dim[0].extent > 0 ? (size_t)list->dim[0].extent : 0;
    size_t plain_size = list->elem_len - sizeof(px_note);
    if (!handle)
        return (px_list){0};
    if (!make_room(&handle->lists[space], count * plain_size))
        return refused_list(count, common, "there is no memory for the list");
    for (size_t k = 0; k < count; k++) {
        const char *entry = (const char *)list->base_addr + (CFI_index_t)k * list->dim[0].sm;
        px_note note;
        memcpy(&note, entry + plain_size, sizeof note);
        if (!common->kind)
            common->kind = note.kind;
        if (!common->fault)
            common->fault = note.fault;
        if (note.kind && note.kind != common->kind)
            return refused_list(count, common, "the arrays of one call differ in type");
        memcpy(handle->lists[space].data + k * plain_size, entry, plain_size);
    }
    return (px_list){handle->lists[space].data, count};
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

PX_EXPORT pexch_status pexch_fortran_context_reset_stats(px_handle **context)
{
    return px_finish(pexch_context_reset_stats(PX_GET(*context, context)), NULL, NULL);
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
