/* Only nonblocking collectives are used, since some MPIs spin in the blocking ones. */
#include "context/assemble.h"

#include "base/crowding.h"
#include "progress/wait.h"

#include <limits.h>

typedef struct assembly {
    pexch_request request;
    px_settings agreed_settings;
    struct {
        int rank, setting;
    } dissent, first_dissent;
    int host_size, host_rank;
    struct {
        int obstacle, rank;
    } loss, reported_loss;
    int leader, joined;
    px_address address;
    px_job job;
    /* By rank on the host. The node's ranks are a run of these. */
    int *ranks, *all_joined;
    px_address *addresses;
    px_cores *masks;
    int node_start;
    px_in_ring *in_rings;
    px_arena_view **views;
} assembly;

pexch_request *px_assembly_open(pexch_context *context)
{
    px_engine *engine = &context->engine;
    assembly *op = (assembly *)px_request_open(engine, "pexch_context_create", sizeof *op);
    if (!op || !PX_MPI(engine, MPI_Comm_size, context->host, &op->host_size) ||
        !PX_MPI(engine, MPI_Comm_rank, context->host, &op->host_rank))
        return NULL;
    const size_t count = (size_t)op->host_size;
    op->request.counters = &context->unlisted;
    op->ranks = px_scratch(&op->request, count, sizeof(int));
    op->all_joined = px_scratch(&op->request, count, sizeof(int));
    op->addresses = px_scratch(&op->request, count, sizeof(px_address));
    op->masks = px_scratch(&op->request, count, sizeof(px_cores));
    op->in_rings = px_engine_take(engine, count * sizeof(px_in_ring));
    op->views = px_engine_take(engine, count * sizeof(px_arena_view *));
    if (!px_nodes_allocate(&engine->nodes, &engine->pool, engine->size))
        px_engine_starved(engine, (size_t)engine->size * sizeof(int));
    px_engine_reserve_watches(engine);
    return px_engine_broken(engine) ? NULL : &op->request;
}

static void open_links(pexch_request *request)
{
    assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    if (engine->rank == 0 && op->reported_loss.obstacle != PX_NO_OBSTACLE)
        px_warn("rank %d has no shared memory and sends through MPI, because %s; "
                "PEXCH_SHM=off ends this warning",
                op->reported_loss.rank, px_obstacle_text((px_obstacle)op->reported_loss.obstacle));
    px_links *links = engine->links;
    if (op->joined)
        px_rings_open(engine, op->in_rings, op->all_joined + op->node_start);
    if (links->n_in_rings > 0)
        px_arena_open(&links->arena, &engine->pool, &links->segment, engine->nodes.my_index);
    else
        px_segment_close(&links->segment);
}

static void join_segment(pexch_request *request)
{
    assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    op->joined = px_segment_join(&engine->links->segment, &op->addresses[op->node_start],
                                 engine->nodes.my_index, op->views);
    PX_COLLECTIVE(request, MPI_Iallgather, &op->joined, 1, MPI_INT, op->all_joined, 1, MPI_INT,
                  px_context_of(request)->host);
    op->loss.obstacle = (int)engine->links->segment.obstacle;
    op->loss.rank = engine->rank;
    PX_COLLECTIVE(request, MPI_Ireduce, &op->loss, &op->reported_loss, 1, MPI_2INT, MPI_MAXLOC, 0,
                  engine->comm);
    px_then(request, open_links);
}

static void create_segment(pexch_request *request)
{
    assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    px_nodes *nodes = &engine->nodes;
    px_nodes_index(nodes, engine->rank, engine->size);
    px_steps_lay_out(&px_peers_of(engine)->steps, nodes, engine->settings.shm != PX_SHM_OFF);
    if (engine->settings.shm == PX_SHM_OFF || engine->size == 1)
        return;
    px_segment *segment = &engine->links->segment;
    op->address = (px_address){.file = -1};
    if (px_segment_lay_out(segment, px_node_size(nodes, nodes->mine), engine->settings.shm_size) &&
        nodes->my_index == 0)
        op->address = px_segment_create(segment);
    PX_COLLECTIVE(request, MPI_Iallgather, &op->address, sizeof op->address, MPI_BYTE,
                  op->addresses, sizeof op->address, MPI_BYTE, px_context_of(request)->host);
    px_then(request, join_segment);
}

static void spread_leaders(pexch_request *request)
{
    const assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    pexch_setting setting;
    if (engine->rank == 0 && op->first_dissent.rank != INT_MAX &&
        px_settings_describe(&engine->settings, (size_t)op->first_dissent.setting, &setting))
        px_warn("%s differs between ranks 0 and %d; rank 0's settings hold everywhere, here \"%s\"",
                setting.variable, op->first_dissent.rank, setting.value);
    PX_COLLECTIVE(request, MPI_Ibcast, engine->nodes.node_of, engine->size, MPI_INT, 0,
                  engine->comm);
    px_then(request, create_segment);
}

static void find_dissent(assembly *op)
{
    const px_engine *engine = op->request.engine;
    pexch_setting own;
    pexch_setting agreed;
    op->dissent.rank = INT_MAX;
    for (size_t i = PX_SETTING_COUNT; i-- > 0;) {
        px_settings_describe(&engine->settings, i, &own);
        px_settings_describe(&op->agreed_settings, i, &agreed);
        if (strcmp(own.value, agreed.value) != 0) {
            op->dissent.rank = engine->rank;
            op->dissent.setting = (int)i;
        }
    }
}

static void gather_leaders(pexch_request *request)
{
    assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    find_dissent(op);
    engine->settings = op->agreed_settings;
    const int run = engine->settings.ranks_per_node ? engine->settings.ranks_per_node : INT_MAX;
    while (op->ranks[op->node_start] / run != engine->rank / run)
        op->node_start++;
    op->leader = op->ranks[op->node_start];
    PX_COLLECTIVE(request, MPI_Igather, &op->leader, 1, MPI_INT, engine->nodes.node_of, 1, MPI_INT,
                  0, engine->comm);
    PX_COLLECTIVE(request, MPI_Ireduce, &op->dissent, &op->first_dissent, 1, MPI_2INT, MPI_MINLOC,
                  0, engine->comm);
    px_then(request, spread_leaders);
}

void px_assembly_run(pexch_request *request)
{
    assembly *op = (assembly *)request;
    px_engine *engine = request->engine;
    op->agreed_settings = engine->settings;
    PX_COLLECTIVE(request, MPI_Ibcast, &op->agreed_settings, sizeof(px_settings), MPI_BYTE, 0,
                  engine->comm);
    PX_COLLECTIVE(request, MPI_Iallgather, &engine->rank, 1, MPI_INT, op->ranks, 1, MPI_INT,
                  px_context_of(request)->host);
    op->job = px_job_on_host();
    PX_COLLECTIVE(request, MPI_Iallgather, &op->job.own, sizeof(px_cores), MPI_BYTE, op->masks,
                  sizeof(px_cores), MPI_BYTE, px_context_of(request)->host);
    /* Until the affinity masks are known, assume that ranks share cores. */
    engine->crowded = engine->settings.yield != PX_YIELD_OFF;
    px_then(request, gather_leaders);
    px_request_advance(request);
    px_wait(request);
    if (!px_engine_broken(engine))
        engine->crowded = engine->settings.yield == PX_YIELD_AUTO
                              ? px_is_crowded(&op->job, op->masks, op->host_size)
                              : engine->settings.yield == PX_YIELD_ON;
    px_request_close(request);
}
