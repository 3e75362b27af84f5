/* A context's beginning and end. */
#include "base/output.h"
#include "context/assemble.h"
#include "context/call.h"
#include "context/stats.h"
#include "context/trace.h"
#include "progress/wait.h"

#include <fenv.h>
#include <limits.h>
#include <stdlib.h>

static const char create_call[] = "pexch_context_create";

const char *pexch_version(void)
{
    return PACKAGE_VERSION;
}

bool pexch_context_setting(const pexch_context *context, size_t index, pexch_setting *setting)
{
    return context && setting && px_settings_describe(&context->engine.settings, index, setting);
}

/* ---- The end ---- */

static void note_drained(pexch_request *request)
{
    px_context_of(request)->is_drained = !px_failed(request);
}

static pexch_status start_drain(px_call *call)
{
    pexch_request *request = px_call_begin_unlisted(call, sizeof *request);
    if (!request)
        return call->status;
    /* Under one name, so that a rank which drains meets one that destroys. */
    request->call = "pexch_context_destroy";
    px_call_collective(request);
    px_call_on_finish(request, note_drained);
    return px_call_run(call, request, px_drain);
}

pexch_status pexch_context_drain(pexch_context *context, pexch_request **request)
{
    return start_drain(&(px_call){.name = __func__, .context = context, .request = request});
}

/* Repeats until every rank drains. A rank that makes another call meanwhile gets a mismatch. */
static void drain(pexch_context *context)
{
    for (bool warned = false; !context->is_drained && !px_engine_broken(&context->engine);
         warned = true)
        if (start_drain(&(px_call){.name = "pexch_context_destroy", .context = context}) !=
                PEXCH_OK &&
            !warned)
            px_warn("%s", pexch_last_error());
}

static void finish_communicating(pexch_context *context)
{
    px_call_await_open(context);
    drain(context);
    px_stats_write(context);
    px_trace_write(context);
    /* Only sends that have been matched, and cancelled receives, can be left. */
    while (context->engine.n_watched > 0 && !px_engine_broken(&context->engine))
        px_poll_once(&context->engine, NULL);
}

/* Ends all that needs MPI. A broken context keeps its communicator: were that used again, it could
 * receive what is still on its way. */
static void close_down(px_engine *engine)
{
    pexch_context *context = (pexch_context *)engine;
    fenv_t hosts_environment;
    feholdexcept(&hosts_environment);
    if (engine->driver)
        finish_communicating(context);
    px_progress_leave(engine);
    context->closed = true;
    context->active = context->swaps = context->swaps_over_mpi = false;
    if (px_engine_broken(engine))
        context->mpi_writes = !px_engine_release_all(engine);
    else if (engine->comm != MPI_COMM_NULL)
        MPI_Comm_free(&engine->comm);
    if (context->host != MPI_COMM_NULL && !context->mpi_writes)
        MPI_Comm_free(&context->host);
    px_output_close(context->stats_file, engine->settings.stats);
    px_output_close(context->trace_file, engine->settings.trace);
    px_spool_close(context->spool);
    fesetenv(&hosts_environment);
}

void pexch_context_destroy(pexch_context *context)
{
    if (!context)
        return;
    px_finalizer_remove(&context->finalizer);
    if (!context->closed)
        close_down(&context->engine);
    px_context_release(context);
}

/* ---- The beginning ---- */

static void initialise(pexch_context *context)
{
    memset(context, 0, sizeof *context);
    context->engine.comm = context->host = MPI_COMM_NULL;
    context->engine.links = &context->peers.links;
    px_peers_init(&context->peers);
    context->finalizer = (px_finalizer){.run = close_down, .engine = &context->engine};
    context->holders = 1;
}

static bool mpi_has_started(void)
{
    int initialized = 0;
    MPI_Initialized(&initialized);
    return initialized;
}

static pexch_status check_communicator(MPI_Comm comm)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    /* From MPI 4 on, any other communicator may come from a session, which needs no MPI_Init. */
    const bool needs_init = MPI_VERSION < 4 || comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF;
    if (finalized || (needs_init && !mpi_has_started()))
        return px_refuse(create_call, PEXCH_ERR_STATE, "MPI %s",
                         finalized ? "has been finalized" : "has not been initialized");
    int between_groups = 0;
    if (MPI_Comm_test_inter(comm, &between_groups) != MPI_SUCCESS || between_groups)
        return px_refuse(create_call, PEXCH_ERR_ARGUMENT,
                         "comm is an intercommunicator, or not valid");
    return PEXCH_OK;
}

/* MPI_Comm_dup would run other libraries' attribute callbacks, and pass on the caller's hints. */
static bool duplicate(px_engine *engine, MPI_Comm comm)
{
    MPI_Group group = MPI_GROUP_NULL;
    if (!PX_MPI(engine, MPI_Comm_group, comm, &group))
        return false;
    const bool made = PX_MPI(engine, MPI_Comm_create, comm, group, &engine->comm);
    MPI_Group_free(&group);
    return made;
}

static bool make_communicators(pexch_context *context, MPI_Comm comm)
{
    px_engine *engine = &context->engine;
    if (!PX_MPI(engine, MPI_Comm_rank, comm, &engine->rank))
        return false;
    engine->failure.rank = engine->rank;
    return PX_MPI(engine, MPI_Comm_size, comm, &engine->size) && duplicate(engine, comm) &&
           PX_MPI(engine, MPI_Comm_set_errhandler, engine->comm, MPI_ERRORS_RETURN) &&
           PX_MPI(engine, MPI_Comm_split_type, engine->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                  &context->host);
}

/* Where each rank of a job has a context to itself, one warning is enough. */
static bool speaks_for_job(px_engine *engine)
{
    int world_rank = 0;
    if (engine->size == 1 && mpi_has_started())
        PX_MPI(engine, MPI_Comm_rank, MPI_COMM_WORLD, &world_rank);
    return world_rank == 0;
}

/* Gives every rank the error of the lowest rank that has one. It blocks, and so needs no memory. */
static void spread_error(px_engine *engine, px_error *error)
{
    const int own[2] = {error->status != PEXCH_OK ? engine->rank : INT_MAX,
                        px_settings_find_unknown(false) > 0 ? engine->rank : INT_MAX};
    int lowest[2] = {INT_MAX, INT_MAX};
    PX_MPI(engine, MPI_Allreduce, own, lowest, 2, MPI_INT, MPI_MIN, engine->comm);
    if (lowest[1] == engine->rank && speaks_for_job(engine))
        px_settings_find_unknown(true);
    if (lowest[0] != INT_MAX)
        PX_MPI(engine, MPI_Bcast, error, sizeof *error, MPI_BYTE, lowest[0], engine->comm);
}

static void connect(pexch_context *context, MPI_Comm comm, px_error *error)
{
    px_engine *engine = &context->engine;
    if (!make_communicators(context, comm))
        return;
    error->rank = engine->rank;
    pexch_request *assembly = error->status == PEXCH_OK ? px_assembly_open(context) : NULL;
    if (assembly) {
        px_stats_open(context, error);
        px_trace_open(context, error);
    } else if (px_engine_broken(engine)) {
        /* Nothing is under way yet, so the ranks can still give up together. */
        *error = engine->failure;
        engine->failure.status = PEXCH_OK;
    }
    spread_error(engine, error);
    if (error->status != PEXCH_OK || px_engine_broken(engine))
        return;
    px_assembly_run(assembly);
    if (px_engine_broken(engine))
        return;
    engine->driver = &px_transfer_driver;
    engine->no_fast_paths = engine->settings.check;
    context->active = true;
    engine->stopwatch.enabled = engine->settings.stats[0] != '\0';
    context->is_observed = engine->stopwatch.enabled || px_tracing(context);
    context->swaps = px_consensus_is_one_swap(engine) && !engine->stopwatch.enabled;
    context->swaps_over_mpi = px_links_need_mpi(engine) && !context->is_observed;
    if (!PX_MPI(engine, MPI_Comm_free, &context->host) || !mpi_has_started())
        return;
    px_finalizer_add(&context->finalizer);
    int thread_level = MPI_THREAD_MULTIPLE;
    MPI_Query_thread(&thread_level);
    if (thread_level < MPI_THREAD_MULTIPLE)
        px_progress_join(engine);
}

static pexch_status create(MPI_Comm comm, const char *options, pexch_context **context)
{
    if (context)
        *context = NULL;
    const pexch_status usable = comm == MPI_COMM_NULL ? PEXCH_OK : check_communicator(comm);
    if (usable != PEXCH_OK)
        return usable;

    /* A rank that fails here still takes part, so that the others learn of it. */
    px_error error = {.status = PEXCH_OK};
    pexch_context stand_in;
    pexch_context *allocated = malloc(sizeof *allocated);
    pexch_context *made = allocated ? allocated : &stand_in;
    initialise(made);
    if (!context)
        px_error_set(&error, PEXCH_ERR_ARGUMENT, "context is NULL");
    if (!allocated)
        px_error_set(&error, PEXCH_ERR_MEMORY, "out of memory for %zu bytes", sizeof *made);
    px_settings_parse(&made->engine.settings, options, &error);
    if (comm != MPI_COMM_NULL && made->engine.settings.gpu_aware_mpi &&
        px_mpi_refuses_device_memory())
        px_error_set(
            &error, PEXCH_ERR_CONFIG,
            "PEXCH_GPU_AWARE_MPI is on, but this MPI says that it cannot take CUDA device memory");
    if (comm != MPI_COMM_NULL)
        connect(made, comm, &error);
    else if (!mpi_has_started()) /* in a job, the ranks that have a communicator warn, once */
        px_settings_find_unknown(true);

    if (px_engine_broken(&made->engine))
        error = made->engine.failure;
    if (context && error.status == PEXCH_OK) {
        *context = allocated;
        return PEXCH_OK;
    }
    if (allocated)
        pexch_context_destroy(allocated);
    else
        close_down(&stand_in.engine);
    return px_error_report(&error, create_call, NULL);
}

pexch_status pexch_context_create(MPI_Comm comm, const char *options, pexch_context **context)
{
    /* Reading the settings, and MPI's own set-up, must raise no floating-point flag or trap. */
    fenv_t hosts_environment;
    feholdexcept(&hosts_environment);
    const pexch_status status = create(comm, options, context);
    fesetenv(&hosts_environment);
    return status;
}
