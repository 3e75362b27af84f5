#include "channel/setup.h"

#include "channel/channel.h"

#include <stdlib.h>

bool px_setup_init(px_setup *setup, pexch_context *context, const char *call, const char *label)
{
    *setup = (px_setup){.context = context, .call = call, .label = label};
    setup->status = px_call_allowed(context, call);
    if (setup->status != PEXCH_OK || px_context_inert(context))
        return false;
    setup->rank = setup->error.rank = context->engine.rank;
    setup->size = context->engine.size;
    return true;
}

bool px_setup_open_channel(px_setup *setup)
{
    setup->channel = px_channel_open(setup->context, setup->call);
    if (setup->channel)
        setup->context->n_setups++;
    else
        setup->status = px_error_report(&setup->context->engine.failure, setup->call, setup->label);
    return setup->channel != NULL;
}

bool px_setup_begin(px_setup *setup, pexch_context *context, const char *call, const char *label)
{
    return px_setup_init(setup, context, call, label) && px_setup_open_channel(setup);
}

pexch_status px_setup_end(px_setup *setup)
{
    if (setup->channel) {
        setup->context->n_setups--;
        pexch_channel_destroy(setup->channel);
    }
    if (setup->status == PEXCH_OK && setup->error.status != PEXCH_OK)
        return px_error_report(&setup->error, setup->call, setup->label);
    return setup->status;
}

bool px_setup_present(px_setup *setup, const char *what, const void *data, size_t count)
{
    return data || count == 0 || PX_REJECT(setup, "%s is NULL", what);
}

static bool agree(px_setup *setup, const px_term *terms, size_t n_terms,
                  const px_contribution *contribution)
{
    if (setup->status == PEXCH_OK)
        setup->status = px_call_agree(setup->context, setup->call, setup->label, &setup->error,
                                      terms, n_terms, contribution);
    return setup->status == PEXCH_OK;
}

bool px_setup_agree(px_setup *setup, const px_term *terms, size_t n_terms)
{
    return agree(setup, terms, n_terms, NULL);
}

bool px_setup_agree_on_largest(px_setup *setup, int64_t *values, size_t count)
{
    const px_contribution contribution = {values, count * sizeof *values,
                                          px_operator_of(PEXCH_INT64, PEXCH_MAX), count, values};
    return agree(setup, NULL, 0, &contribution);
}

bool px_setup_step(px_setup *setup, pexch_status status)
{
    if (status == PEXCH_OK || setup->status != PEXCH_OK)
        return status == PEXCH_OK;
    if (px_engine_broken(&setup->context->engine))
        setup->status = px_error_report(&setup->context->engine.failure, setup->call, setup->label);
    else
        px_error_set(&setup->error, status, "%s", pexch_last_error());
    return false;
}

static void *resize(px_setup *setup, void *memory, size_t count, size_t size)
{
    if (!px_setup_ok(setup))
        return NULL;
    ptrdiff_t bytes;
    void *resized = __builtin_mul_overflow(count, size, &bytes)
                        ? NULL
                        : realloc(memory, bytes ? (size_t)bytes : 1);
    if (!resized)
        px_error_set(&setup->error, PEXCH_ERR_MEMORY, "no memory for %zu items of %zu bytes", count,
                     size);
    return resized;
}

void *px_setup_take(px_setup *setup, size_t count, size_t size)
{
    return resize(setup, NULL, count, size);
}

void *px_setup_grow(px_setup *setup, void *list, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return list;
    const size_t larger = count + count / 2 + 2;
    void *grown = resize(setup, list, larger, size);
    if (grown)
        *capacity = larger;
    return grown;
}

void px_setup_post(px_setup *setup, int rank, const void *data, size_t bytes)
{
    if (px_setup_ok(setup))
        px_setup_step(setup, pexch_append(setup->channel, rank, data, bytes));
}

size_t px_setup_deliver(px_setup *setup, const pexch_message **messages)
{
    *messages = NULL;
    if (setup->status == PEXCH_OK)
        px_setup_step(setup, pexch_flush(setup->channel, NULL));
    return px_setup_ok(setup) ? pexch_received(setup->channel, messages) : 0;
}

void *px_setup_collect(px_setup *setup, size_t size, size_t *count)
{
    const pexch_message *messages;
    size_t bytes = 0;
    for (size_t i = px_setup_deliver(setup, &messages); i > 0; i--)
        bytes += messages[i - 1].count;
    void *records = px_setup_take(setup, bytes, 1);
    if (records)
        pexch_received_copy(setup->channel, records, bytes, NULL);
    *count = records ? bytes / size : 0;
    return records;
}
