#include "context/stats.h"

#include "base/output.h"

#include <errno.h>

void px_stats_open(pexch_context *context, px_error *error)
{
    const char *path = context->engine.settings.stats;
    if (px_keeps_stats(context) && context->engine.rank == 0 &&
        !(context->stats_file = px_output_open(path, "pexch statistics")))
        px_error_set(error, PEXCH_ERR_CONFIG, PX_UNWRITABLE, "PEXCH_STATS", path, strerror(errno));
}

px_account *px_account_for(pexch_context *context, const char *title)
{
    px_account *account = NULL;
    HASH_FIND_STR(context->accounts, title, account);
    if (account)
        return account;
    account = px_pool_take(&context->engine.pool, sizeof *account);
    if (account) {
        memset(account, 0, sizeof *account);
        snprintf(account->sum.title, PX_TITLE_BYTES, "%s", title);
        HASH_ADD_STR(context->accounts, sum.title, account);
    }
    if (account && account->hh.tbl)
        return account;
    px_warn("out of memory for the statistics of %s", title);
    return NULL;
}

void px_stats_begin_call(pexch_request *request, const px_handle *handle)
{
    pexch_context *context = px_context_of(request);
    if (!px_keeps_stats(context))
        return;
    px_account *account =
        handle || context->n_setups > 0 ? NULL : px_account_for(context, request->call);
    if (account) {
        request->counters = &account->sum.counters;
        request->counters->calls++;
    }
    px_enter_phase(request, PX_POST);
}

void px_stats_book(const px_handle *handle)
{
    if (!px_keeps_stats(handle->context) || !handle->kind->noun)
        return;
    char title[PX_TITLE_BYTES];
    if (handle->name)
        snprintf(title, sizeof title, "%s \"%.200s\"", handle->kind->noun, handle->name);
    else
        snprintf(title, sizeof title, "%ss without a name", handle->kind->noun);
    for (char *letter = title; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    px_account *account = px_account_for(handle->context, title);
    if (account)
        px_counters_add(&account->sum.counters, &handle->counters);
}

pexch_status pexch_context_reset_stats(pexch_context *context)
{
    if (!context)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "the context is NULL");
    for (px_handle *handle = context->handles; handle; handle = handle->next)
        handle->counters = (px_counters){0};
    for (px_account *account = context->accounts; account; account = account->hh.next)
        account->sum.counters = (px_counters){0};
    return PEXCH_OK;
}
