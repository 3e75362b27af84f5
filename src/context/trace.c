#include "context/trace.h"

#include "base/output.h"
#include "context/collect.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* A batch has this many rounds divided by the number of ranks, which bounds rank 0's memory. */
enum { ROUNDS_PER_BATCH = 4096 };

typedef struct record {
    uint64_t round;
    int source, destination;
    uint64_t bytes;
} record;

void px_trace_open(pexch_context *context, px_error *error)
{
    if (!px_tracing(context) || context->engine.rank != 0)
        return;
    const char *path = context->engine.settings.trace;
    context->trace_file = px_output_open(path, "exchanges recorded by pexch");
    if (context->trace_file)
        fprintf(context->trace_file, "ranks %d\n", context->engine.size);
    else
        px_error_set(error, PEXCH_ERR_CONFIG, PX_UNWRITABLE, "PEXCH_TRACE", path, strerror(errno));
}

/* glibc's tmpfile ignores TMPDIR. It still serves where that folder is missing, as it often is on
 * all but the first node of a batch job. */
static FILE *open_spool(void)
{
    const char *folder = getenv("TMPDIR");
    char path[4 * PX_PATH_BYTES] = "";
    if (folder && *folder)
        snprintf(path, sizeof path, "%s/pexch-XXXXXX", folder);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return tmpfile();
    unlink(path);
    FILE *spool = fdopen(descriptor, "w+");
    if (!spool)
        close(descriptor);
    return spool;
}

void px_trace_round(pexch_context *context, const px_outgoing *sends, size_t n_sends)
{
    const uint64_t round = context->traced_rounds++;
    if (round == 0 && !(context->spool = open_spool()))
        px_warn("the trace will lack rank %d, which has no temporary file: %s",
                context->engine.rank, strerror(errno));
    for (size_t i = 0; context->spool && i < n_sends; i++) {
        record sent = {round, context->engine.rank, sends[i].rank, sends[i].bytes};
        /* A round of a pattern has one line for each pair of ranks. */
        while (i + 1 < n_sends && sends[i + 1].rank == sends[i].rank)
            sent.bytes += sends[++i].bytes;
        fwrite(&sent, sizeof sent, 1, context->spool);
    }
}

typedef struct batch {
    record *records;
    size_t count;
} batch;

static bool add(px_engine *engine, batch *batch, const void *records, size_t bytes)
{
    const size_t used = batch->count * sizeof(record);
    record *grown = px_pool_grow(&engine->pool, batch->records, used + bytes);
    if (!grown) {
        px_engine_starved(engine, used + bytes);
        return false;
    }
    memcpy(grown + batch->count, records, bytes);
    batch->records = grown;
    batch->count += bytes / sizeof(record);
    return true;
}

static int in_file_order(const void *first, const void *second)
{
    const record *a = first, *b = second;
    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    return a->source != b->source ? a->source - b->source : a->destination - b->destination;
}

static void print(FILE *file, batch *batch, uint64_t first_round, uint64_t end_round)
{
    if (batch->count > 1)
        qsort(batch->records, batch->count, sizeof(record), in_file_order);
    size_t at = 0;
    for (uint64_t round = first_round; round < end_round; round++) {
        fputs("round\n", file);
        for (; at < batch->count && batch->records[at].round == round; at++)
            fprintf(file, "%d %d %" PRIu64 "\n", batch->records[at].source,
                    batch->records[at].destination, batch->records[at].bytes);
    }
}

/* Its round is UINT64_MAX at the end. */
static record read_record(FILE *spool)
{
    record next;
    return spool && fread(&next, sizeof next, 1, spool) == 1 ? next : (record){.round = UINT64_MAX};
}

void px_trace_write(pexch_context *context)
{
    px_engine *engine = &context->engine;
    FILE *spool = context->spool;
    if (!px_tracing(context))
        return;
    if (spool && (ferror(spool) || fseek(spool, 0, SEEK_SET) != 0))
        px_warn("the trace lacks some of rank %d, whose temporary file failed", engine->rank);

    const uint64_t step = 1 + ROUNDS_PER_BATCH / (uint64_t)engine->size;
    record next = read_record(spool);
    batch batch = {0};
    bool more = true;
    for (uint64_t round = 0; more; round += step) {
        for (batch.count = 0; next.round < round + step && add(engine, &batch, &next, sizeof next);)
            next = read_record(spool);
        more = round + step < context->traced_rounds;
        const uint64_t end = more ? round + step : context->traced_rounds;
        px_buffer *buffers = NULL;
        if (!px_collect(context, batch.records, batch.count * sizeof next, &more, &buffers))
            break;
        batch.count = 0;
        for (const px_buffer *buffer = buffers; buffer; buffer = buffer->next)
            add(engine, &batch, buffer->data, buffer->bytes);
        px_buffer_release_list(engine, &buffers);
        if (context->trace_file)
            print(context->trace_file, &batch, round, end);
    }
    if (context->trace_file && px_engine_broken(engine))
        px_warn("the trace is incomplete, as the context is broken");
}
