/* Plans from ghost ids and from index lists, against global ids. */
#include "model.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_RANKS = 64 };

/* Scattered values below bound, repeats among them, with runs of consecutive ones between. */
static int64_t *random_indices(uint64_t *random, size_t count, size_t bound)
{
    int64_t *indices = test_alloc(count, sizeof *indices);
    for (size_t i = 0, run = 0, next = 0; i < count; i++, run--, next++) {
        if (run == 0 || next == bound) {
            run = test_below(random, 30) ? 1 : 1 + test_below(random, 150);
            next = test_below(random, bound);
        }
        indices[i] = (int64_t)next;
    }
    return indices;
}

/* Distinct for distinct ids, in no order, and either close together or all over 63 bits. */
static int64_t disguise(int64_t id, bool far)
{
    return far ? (int64_t)((uint64_t)id * UINT64_C(0x9e3779b97f4a7c15) & INT64_MAX) : id ^ 0x155;
}

static void check_ghosts(pexch_context *context, uint64_t seed, size_t scale, bool arbitrary)
{
    model expected = {0};
    size_t first = 0, n_owned = 0;
    for (int rank = 0; rank < test_size; rank++) {
        const size_t count = test_below(&seed, 5) ? scale / 2 + test_below(&seed, scale) : 0;
        if (rank == test_rank) {
            first = expected.n_ids;
            n_owned = count;
        }
        expected.n_ids += count;
    }
    uint64_t own = test_seed(seed, (uint64_t)test_rank, 2);
    const size_t n_ghosts = expected.n_ids && test_below(&own, 6) ? test_below(&own, 3 * scale) : 0;
    int64_t *ghost_ids = random_indices(&own, n_ghosts, expected.n_ids);
    int64_t *owned_ids = test_alloc(n_owned, sizeof *owned_ids);
    model_entry *entries = model_add_block(&expected, n_owned + n_ghosts);
    const bool far = test_below(&seed, 2);
    for (size_t i = 0; i < n_owned; i++) {
        entries[i] = (model_entry){.role = MODEL_OWNED, .id = first + i};
        owned_ids[i] = disguise((int64_t)(first + i), far);
    }
    for (size_t i = 0; i < n_ghosts; i++) {
        entries[n_owned + i] = (model_entry){.role = MODEL_GHOST, .id = (size_t)ghost_ids[i]};
        ghost_ids[i] = arbitrary ? disguise(ghost_ids[i], far) : ghost_ids[i];
    }
    pexch_plan *plan;
    ASSERT_OK(arbitrary ? pexch_plan_create_ids(context, "ids", owned_ids, n_owned, ghost_ids,
                                                n_ghosts, &plan)
                        : pexch_plan_create_ghosts(context, "ghosts", n_owned,
                                                   n_ghosts ? ghost_ids : NULL, n_ghosts, &plan));
    free(owned_ids);
    free(ghost_ids);
    model_check(&expected, plan, seed);
}

/* What one rank sends another, which every rank can work out. */
typedef struct route {
    size_t count;
    int64_t *owned;
    bool *flips[2];
} route;

static route random_route(uint64_t seed, int source, int destination, size_t n_owned)
{
    uint64_t random = test_seed(seed, (uint64_t)source, (uint64_t)destination);
    route made = {.count = test_below(&random, 4) ? test_below(&random, n_owned) : 0};
    made.owned = random_indices(&random, made.count, n_owned);
    for (int end = 0; end < 2; end++) {
        made.flips[end] = test_below(&random, 2) ? test_alloc(made.count, sizeof(bool)) : NULL;
        for (size_t i = 0; made.flips[end] && i < made.count; i++)
            made.flips[end][i] = test_below(&random, 2);
    }
    return made;
}

static void free_route(route *old)
{
    free(old->owned);
    free(old->flips[0]);
    free(old->flips[1]);
}

/* Replaces the route's indices by those of its ghosts, forwards or backwards from first. */
static void place_ghosts(route *in, size_t first_id, model_entry *entries, size_t first,
                         bool backwards)
{
    for (size_t i = 0; i < in->count; i++) {
        const size_t index = first + (backwards ? in->count - 1 - i : i);
        const bool there = in->flips[0] && in->flips[0][i], here = in->flips[1] && in->flips[1][i];
        entries[index] = (model_entry){MODEL_GHOST, first_id + (size_t)in->owned[i], there != here};
        in->owned[i] = (int64_t)index;
    }
}

static void check_lists(pexch_context *context, uint64_t seed, size_t n_owned)
{
    const size_t size = (size_t)test_size;
    model expected = {.n_ids = n_owned * size};
    model_entry *entries = model_add_block(&expected, n_owned * (size + 1));
    for (size_t i = 0; i < n_owned; i++)
        entries[i] = (model_entry){.role = MODEL_OWNED, .id = n_owned * (size_t)test_rank + i};
    route out[MAX_RANKS], in[MAX_RANKS];
    pexch_index_list sends[MAX_RANKS], recvs[MAX_RANKS];
    for (size_t i = 0; i < size; i++) {
        const int rank = (int)((seed % size + size - i) % size);
        out[i] = random_route(seed, test_rank, rank, n_owned);
        in[i] = random_route(seed, rank, test_rank, n_owned);
        place_ghosts(&in[i], n_owned * (size_t)rank, entries, n_owned * (i + 1), (seed + i) % 2);
        sends[i] = (pexch_index_list){rank, out[i].owned, out[i].flips[0], out[i].count};
        recvs[i] = (pexch_index_list){rank, in[i].owned, in[i].flips[1], in[i].count};
    }
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_lists(context, "lists", sends, size, recvs, size, &plan));
    for (size_t i = 0; i < size; i++) {
        free_route(&out[i]);
        free_route(&in[i]);
    }
    model_check(&expected, plan, seed);
}

START_TEST(random_meshes)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int round = 0; round < test_scaled(test_size == 2 ? 40 : 10); round++) {
        const uint64_t seed = test_seed((uint64_t)round, (uint64_t)_i, (uint64_t)test_size);
        const size_t scale = round % 2 ? 6 : 300;
        test_note("round %d", round);
        check_ghosts(context, seed, scale, false);
        check_ghosts(context, seed + 1, scale, true);
        check_lists(context, seed + 2, scale);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(large_meshes_on_threads)
{
    pexch_context *context = test_context("threads=2");
    for (uint64_t seed = 1; seed <= (uint64_t)test_scaled(test_size <= 2 ? 3 : 0); seed++) {
        check_ghosts(context, seed, 120000 / (size_t)test_size, seed % 2);
        check_lists(context, seed, 120000 / (size_t)(test_size * test_size));
    }
    pexch_context_destroy(context);
}
END_TEST

/* Every entry is sent and filled, to and from the rank itself or the next. */
START_TEST(all_is_read_before_anything_is_written)
{
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    const int next = (test_rank + _i) % test_size,
              before = (test_rank + test_size - _i) % test_size;
    const int64_t from[] = {0, 1, 2}, to[] = {1, 2, 0};
    const pexch_index_list send = {next, from, NULL, 3}, recv = {before, to, NULL, 3};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_lists(context, NULL, &send, 1, &recv, 1, &plan));
    double x[] = {1, 2, 4};
    const pexch_field field = model_doubles(x);
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ASSERT(x[0] == 4 && x[1] == 1 && x[2] == 2, "updated to %g %g %g", x[0], x[1], x[2]);
    ASSERT_OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, NULL));
    ASSERT(x[0] == 5 && x[1] == 3 && x[2] == 6, "summed to %g %g %g", x[0], x[1], x[2]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* The array is address space alone, but for the pages that are touched. */
START_TEST(indices_beyond_32_bits)
{
    const int64_t far = INT64_C(1) << 32;
    const int64_t owned[] = {5, far + 7, far + 3, 2}, ghosts[] = {far + 9, far + 8, 1, 0};
    const size_t length = (size_t)far + 10;
    unsigned char *x = mmap(NULL, length, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT(x != MAP_FAILED, "no address space");
    const int before = (test_rank + test_size - 1) % test_size;
    const pexch_index_list send = {(test_rank + 1) % test_size, owned, NULL, 4};
    const pexch_index_list recv = {before, ghosts, NULL, 4};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_lists(context, NULL, &send, 1, &recv, 1, &plan));
    for (int i = 0; i < 4; i++)
        x[owned[i]] = (unsigned char)(4 * test_rank + i + 1);
    ASSERT_OK(pexch_plan_update(plan, &(pexch_field){x, PEXCH_BYTE, 0, 1, 0, length}, 1, NULL));
    for (int i = 0; i < 4; i++)
        ASSERT(x[ghosts[i]] == 4 * before + i + 1, "ghost %d is %d", i, x[ghosts[i]]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    munmap(x, length);
}
END_TEST

/* Each size has its own loop, or lies at the edge of one. Even entries are sent, odd ones filled.
 */
START_TEST(entries_of_every_size)
{
    enum { COUNT = 7, LARGEST = 1100 };
    int64_t owned[COUNT], ghosts[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        owned[i] = 2 * i;
        ghosts[i] = 2 * i + 1;
    }
    const int before = (test_rank + test_size - 1) % test_size;
    const pexch_index_list send = {(test_rank + 1) % test_size, owned, NULL, COUNT};
    const pexch_index_list recv = {before, ghosts, NULL, COUNT};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_lists(context, NULL, &send, 1, &recv, 1, &plan));
    for (size_t size = 1; size <= LARGEST; size += size < 200 ? 1 : 103) {
        unsigned char *x = test_alloc(2 * (size_t)COUNT, size);
        for (size_t i = 0; i < COUNT; i++)
            test_fill(x + 2 * i * size, size, test_seed(size, i, (uint64_t)test_rank));
        ASSERT_OK(pexch_plan_update(plan, &(pexch_field){x, PEXCH_BYTE, 0, size, 0, 0}, 1, NULL));
        for (size_t i = 0; i < 2 * (size_t)COUNT; i++)
            ASSERT(test_holds(x + i * size, size,
                              test_seed(size, i / 2, (uint64_t)(i % 2 ? before : test_rank))),
                   "entry %zu of %zu bytes", i, size);
        free(x);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

void add_list_tests(void)
{
    test_add_loop(random_meshes, TEST_N_LINKS);
    test_add(large_meshes_on_threads);
    test_add_loop(all_is_read_before_anything_is_written, 2);
    test_add(indices_beyond_32_bits);
    test_add(entries_of_every_size);
}
