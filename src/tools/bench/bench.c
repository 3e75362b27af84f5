#include "tools/bench/bench.h"

#include "tools/common/mpi_name.h"

#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_LINE = 64 };

bool px_bench_misuse(px_bench *bench)
{
    bench->misused = true;
    return false;
}

pexch_context *px_bench_context(px_bench *bench, const char *options)
{
    pexch_context *context = NULL;
    if (pexch_context_create(bench->comm, options, &context) == PEXCH_OK)
        return context;
    px_problem_set(&bench->problem, "%s", pexch_last_error());
    return NULL;
}

static bool is_changed(const pexch_setting *setting)
{
    return strcmp(setting->value, setting->default_value) != 0;
}

pexch_setting px_bench_find_setting(const pexch_context *context, const char *name)
{
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        if (strcmp(setting.name, name) == 0)
            return setting;
    px_bench_abort("this libpexch has no setting %s", name);
}

const char *px_bench_setting(const pexch_context *context, const char *name)
{
    return px_bench_find_setting(context, name).value;
}

bool px_bench_has_defaults(const pexch_context *context, const char *except)
{
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        if (is_changed(&setting) && !(except && strcmp(setting.name, except) == 0))
            return false;
    return true;
}

void px_bench_introduce(px_bench *bench, const pexch_context *context)
{
    char changed[4096] = "";
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++) {
        size_t used = strlen(changed);
        if (is_changed(&setting))
            snprintf(changed + used, sizeof changed - used, "%s%s=%s", used > 0 ? "," : "",
                     setting.name, setting.value);
    }
    px_sheet *sheet = &bench->sheet;
    px_sheet_text(px_sheet_fact(sheet, "command", NULL), bench->arguments.usage->name);
    px_sheet_text(px_sheet_fact(sheet, "version", "pexch"), pexch_version());
    px_sheet_text(px_sheet_fact(sheet, "mpi", "MPI"), px_mpi_in_use().text);
    px_sheet_integer(px_sheet_fact(sheet, "ranks", "Ranks"), (uint64_t)bench->n_ranks);
    px_sheet_text(px_sheet_fact(sheet, "settings", "Settings"), *changed ? changed : "defaults");
    px_sheet_integer(px_sheet_fact(sheet, "batches", "Batches"), (uint64_t)bench->n_batches);
}

bool px_bench_is_one_node(const px_bench *bench)
{
    MPI_Comm node = MPI_COMM_NULL;
    int size = 0;
    MPI_Comm_split_type(bench->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return size == bench->n_ranks;
}

px_setup px_bench_setup(const px_bench *bench, const pexch_context *context)
{
    if (bench->n_ranks != 2)
        return PX_NO_TARGETS;
    /* Open MPI can use TCP within a node, but cannot be told to call it two nodes. */
    if (strcmp(px_bench_setting(context, "ranks_per_node"), "1") == 0)
        return px_bench_has_defaults(context, "ranks_per_node") ? PX_TWO_NODES : PX_NO_TARGETS;
    if (!px_bench_has_defaults(context, "shm"))
        return PX_NO_TARGETS;
    if (!px_bench_is_one_node(bench))
        return PX_TWO_NODES;
    return strcmp(px_bench_setting(context, "shm"), "off") == 0 ? PX_SHM_OFF : PX_ONE_NODE;
}

static void wait_politely(MPI_Request request)
{
    int done = 0;
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

void px_bench_barrier(const px_bench *bench)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(bench->comm, &request);
    wait_politely(request);
}

void px_bench_combine(const px_bench *bench, void *values, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, bench->comm, &request);
    wait_politely(request);
}

bool px_bench_all(const px_bench *bench, bool ok)
{
    int all = ok;
    px_bench_combine(bench, &all, 1, MPI_INT, MPI_MIN);
    return ok && all;
}

void px_bench_share(const px_bench *bench, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += INT_MAX) {
        MPI_Request request = MPI_REQUEST_NULL;
        int count = bytes - done < INT_MAX ? (int)(bytes - done) : INT_MAX;
        MPI_Ibcast((char *)data + done, count, MPI_BYTE, 0, bench->comm, &request);
        wait_politely(request);
    }
}

void px_bench_abort(const char *format, ...)
{
    px_problem cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.text, sizeof cause.text, format, values);
    va_end(values);
    fprintf(stderr, "pexch-bench: %s\n", cause.text);
    /* A launcher may drop what it has not yet passed on when the job ends. */
    sleep(1);
    MPI_Abort(MPI_COMM_WORLD, PX_EXIT_FAILED);
    exit(PX_EXIT_FAILED);
}

void *px_bench_allocate(size_t count, size_t item_bytes)
{
    size_t bytes = 0;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) ||
        posix_memalign(&memory, CACHE_LINE, bytes > 0 ? bytes : 1) != 0)
        px_bench_abort("there is not enough memory for %zu items of %zu bytes", count, item_bytes);
    return memset(memory, 0, bytes);
}
