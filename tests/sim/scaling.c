/* Twelve neighbours for each rank: what a rank spends must not grow with the number of ranks. Each
 * figure is the greatest of any rank. There is no shared memory, so the meter sees every message.
 */
#include "sim.h"

#include <inttypes.h>

enum { FEWEST_RANKS = 64, N_NEIGHBORS = 12, BYTES = 256, ROUNDS = 3, CELLS = 4 };

/* What may grow: the map from ranks to nodes. */
enum { MAP_BYTES_A_RANK = 16 };

enum { MEMORY, ANY_WORK, NEIGHBOR_WORK, PLAN_MEMORY, PLAN_TRAFFIC, PLAN_WORK, N_FIGURES };

static const char *const titles[N_FIGURES] = {
    "memory", "work, any-to-any", "work, neighbours", "plan memory", "plan bytes in", "plan work",
};

static bool are_neighbors(int a, int b, int size)
{
    const int distances[N_NEIGHBORS / 2] = {1, 2, 3, 7, 13, 19};
    for (int i = 0; i < N_NEIGHBORS / 2; i++)
        if ((a + distances[i]) % size == b || (b + distances[i]) % size == a)
            return true;
    return false;
}

static meter repeated_exchange(pexch_channel *channel, pexch_message *neighbors)
{
    meter used;
    for (int round = 0; round < ROUNDS; round++)
        used = checked_exchange(channel, round, neighbors, N_NEIGHBORS, neighbors, N_NEIGHBORS);
    require(used.collectives == 0, "an MPI collective hides work from the count");
    return used;
}

static void measure_channels(MPI_Comm comm, pexch_context *context, int64_t *figures)
{
    pexch_message neighbors[N_NEIGHBORS];
    int ranks[N_NEIGHBORS], count = 0;
    for (int rank = 0; rank < size_of(comm); rank++)
        if (are_neighbors(rank, rank_in(comm), size_of(comm))) {
            ranks[count] = rank;
            neighbors[count++] = (pexch_message){.rank = rank, .count = BYTES};
        }

    pexch_channel *any, *near;
    require_ok(pexch_channel_create(context, "any", &any));
    figures[ANY_WORK] = repeated_exchange(any, neighbors).work;
    require_ok(pexch_channel_create_neighbors(context, "near", ranks, N_NEIGHBORS, &near));
    const meter used = repeated_exchange(near, neighbors);
    figures[NEIGHBOR_WORK] = used.work;
    figures[MEMORY] += used.peak_memory;
    pexch_channel_destroy(any);
    pexch_channel_destroy(near);
}

/* Each cell holds its place in the grid, so a ghost must hold the place that it stands for. */
static void check_plan(pexch_plan *plan, const pexch_grid *grid, const pexch_block *block)
{
    enum { WIDTH = CELLS + 2 };
    require(block->extent[0] == CELLS && block->extent[1] == CELLS, "the split is not square");
    int64_t values[WIDTH * WIDTH], expected[WIDTH * WIDTH];
    for (int cell = 0; cell < WIDTH * WIDTH; cell++) {
        const int64_t x = cell % WIDTH - 1, y = cell / WIDTH - 1, side = grid->extent[0];
        expected[cell] =
            (block->start[1] + y + side) % side * side + (block->start[0] + x + side) % side;
        values[cell] = x >= 0 && x < CELLS && y >= 0 && y < CELLS ? expected[cell] : -1;
    }
    const pexch_field field = {.data = values, .type = PEXCH_INT64, .components = 1};
    require_ok(pexch_plan_update(plan, &field, 1, NULL));
    for (int cell = 0; cell < WIDTH * WIDTH; cell++)
        require(values[cell] == expected[cell], "cell %d of the grid's block is wrong", cell);
}

static void measure_plan(MPI_Comm comm, pexch_context *context, int64_t *figures)
{
    int64_t side = 1;
    while (side * side < size_of(comm))
        side++;
    const pexch_grid grid = {.dims = 2,
                             .extent = {side * CELLS, side * CELLS},
                             .ghost_low = {1, 1},
                             .ghost_high = {1, 1},
                             .periodic = {true, true}};
    pexch_block block;
    require_ok(pexch_grid_split(&grid, size_of(comm), rank_in(comm), &block));

    pexch_plan *plan;
    meter_start();
    require_ok(pexch_plan_create_grid(context, "grid", &grid, &block, 1, &plan));
    const meter used = meter_stop();
    require(used.collectives == 0, "an MPI collective hides traffic from the count");
    figures[PLAN_MEMORY] += used.peak_memory;
    figures[PLAN_TRAFFIC] = used.bytes_received;
    figures[PLAN_WORK] = used.work;
    check_plan(plan, &grid, &block);
    pexch_plan_destroy(plan);
}

static void measure(MPI_Comm comm, int64_t *figures)
{
    meter_start();
    figures[MEMORY] = figures[PLAN_MEMORY] = -meter_stop().memory;
    pexch_context *context;
    require_ok(pexch_context_create(comm, "shm=off", &context));
    measure_channels(comm, context, figures);
    measure_plan(comm, context, figures);
    pexch_context_destroy(context);
    for (int i = 0; i < N_FIGURES; i++)
        figures[i] = combined(comm, figures[i], MPI_MAX);
}

/* Flat is at most twice as much, for up to 64 times the ranks. */
static void require_flat(const int64_t *figures, const int64_t *fewest, int size)
{
    for (int i = 0; i < N_FIGURES; i++) {
        const int64_t map = i == MEMORY || i == PLAN_MEMORY ? MAP_BYTES_A_RANK * size : 0;
        require(figures[i] > 0 && figures[i] <= 2 * fewest[i] + map,
                "%s grows from %" PRId64 " to %" PRId64, titles[i], fewest[i], figures[i]);
    }
}

void scaling_case(void)
{
    report("%d neighbours a rank; memory in bytes, work in basic blocks\n  ranks", N_NEIGHBORS);
    for (int i = 0; i < N_FIGURES; i++)
        report("  %16s", titles[i]);
    report("\n");

    int64_t fewest[N_FIGURES], later[N_FIGURES];
    for (int size = FEWEST_RANKS; size <= size_of(MPI_COMM_WORLD); size *= 4) {
        MPI_Comm comm = first_ranks(size);
        if (comm == MPI_COMM_NULL)
            continue;
        int64_t *figures = size == FEWEST_RANKS ? fewest : later;
        measure(comm, figures);
        report("  %5d", size);
        for (int i = 0; i < N_FIGURES; i++)
            report("  %16" PRId64, figures[i]);
        report("\n");
        if (rank_in(comm) == 0)
            require_flat(figures, fewest, size);
        PMPI_Comm_free(&comm);
    }
}
