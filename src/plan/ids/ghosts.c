/* Plans from ghost ids that run through the ranks in order. No rank knows all the ranks' ranges:
 * the ids are cut into equal pages, one a rank, and a page's directory rank learns the ranges that
 * touch it and tells those who ask. */
#include "plan/ids/ghosts.h"

#include "collective/numbering.h"

#include "plan/sort.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* An empty one asks for the directory rank's ranges. */
typedef struct id_range {
    int64_t first, end;
    int64_t rank;
} id_range;

void px_build_ghost_array(px_builder *builder, size_t n_owned, const int64_t *ghost_ids,
                          size_t n_ghosts)
{
    px_setup *setup = &builder->setup;
    px_setup_present(setup, "ghost_ids", ghost_ids, n_ghosts);
    if (n_ghosts > PTRDIFF_MAX / sizeof *ghost_ids || n_owned > PTRDIFF_MAX - n_ghosts)
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                     "%zu owned entries and %zu ghosts are too many", n_owned, n_ghosts);
    if (px_setup_ok(setup))
        builder->pattern->lengths[0] = n_owned + n_ghosts;
}

/* Posts each owner its indices, and makes a list of the ghosts that it fills. order is by owner. */
static size_t ask_owners(px_setup *setup, size_t first_ghost, const px_origin *origins,
                         const px_pair *order, size_t n_ghosts, int64_t *indices,
                         pexch_index_list *lists)
{
    size_t n_lists = 0;
    for (size_t start = 0, end = 0; start < n_ghosts; start = end) {
        const int rank = (int)order[start].key;
        for (; end < n_ghosts && order[end].key == order[start].key; end++)
            indices[end] = origins[order[end].value].index;
        px_setup_post(setup, rank, indices + start, (end - start) * sizeof *indices);
        for (size_t i = start; i < end; i++)
            indices[i] = (int64_t)(first_ghost + order[i].value);
        lists[n_lists++] = (pexch_index_list){rank, indices + start, NULL, end - start};
    }
    return n_lists;
}

void px_build_origins(px_builder *builder, size_t first_ghost, const px_origin *origins,
                      size_t n_ghosts)
{
    px_setup *setup = &builder->setup;
    px_pair *order = px_setup_take(setup, n_ghosts, sizeof *order);
    for (size_t i = 0; order && i < n_ghosts; i++)
        order[i] = (px_pair){(uint64_t)origins[i].rank, i};
    size_t n_recvs = 0;
    if (px_sort_pairs(setup, order, n_ghosts))
        for (size_t i = 0; i < n_ghosts; i++)
            n_recvs += i == 0 || order[i].key != order[i - 1].key;
    int64_t *indices = px_setup_take(setup, n_ghosts, sizeof *indices);
    pexch_index_list *recvs = px_setup_take(setup, n_recvs, sizeof *recvs);
    if (recvs)
        n_recvs = ask_owners(setup, first_ghost, origins, order, n_ghosts, indices, recvs);
    free(order);

    const pexch_message *wanted;
    const size_t n_sends = px_setup_deliver(setup, &wanted);
    pexch_index_list *sends = px_setup_take(setup, n_sends, sizeof *sends);
    for (size_t i = 0; sends && i < n_sends; i++)
        sends[i] = (pexch_index_list){wanted[i].rank, wanted[i].data, NULL,
                                      wanted[i].count / sizeof *indices};
    px_build_lists(builder, (const pexch_index_list *[]){sends, recvs},
                   (size_t[]){n_sends, n_recvs});
    free(sends);
    free(recvs);
    free(indices);
}

/* A page is a power of two, so that finding it takes no division. */
static int page_shift(int64_t total, int n_ranks)
{
    int shift = 0;
    while (total > 0 && (total - 1) >> shift >= n_ranks)
        shift++;
    return shift;
}

static void ask_directory(px_setup *setup, const int64_t *ids, size_t n_ids, int64_t total,
                          int shift)
{
    const size_t bytes = (size_t)setup->size / CHAR_BIT + 1;
    unsigned char *asked = px_setup_take(setup, bytes, 1);
    if (!asked)
        return;
    memset(asked, 0, bytes);
    for (size_t i = 0; i < n_ids; i++) {
        if (ids[i] < 0 || ids[i] >= total) {
            px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                         "ghost %zu has the id %" PRId64 ", which nobody owns: there are %" PRId64
                         " ids, from 0",
                         i, ids[i], total);
            break;
        }
        const size_t directory_rank = (size_t)(ids[i] >> shift);
        const unsigned char bit = (unsigned char)(1U << directory_rank % CHAR_BIT);
        if (!(asked[directory_rank / CHAR_BIT] & bit))
            px_setup_post(setup, (int)directory_rank, &(id_range){.rank = setup->rank},
                          sizeof(id_range));
        asked[directory_rank / CHAR_BIT] |= bit;
    }
    free(asked);
}

/* Collective. Ranges come in rank order, which is that of their ids. */
static void keep_page(px_setup *setup)
{
    size_t count, n_ranges = 0;
    id_range *posted = px_setup_collect(setup, sizeof *posted, &count);
    id_range *ranges = px_setup_take(setup, count, sizeof *ranges);
    for (size_t i = 0; ranges && i < count; i++)
        if (posted[i].end > posted[i].first)
            ranges[n_ranges++] = posted[i];
    for (size_t i = 0; i < count; i++)
        if (posted[i].end == posted[i].first)
            px_setup_post(setup, (int)posted[i].rank, ranges, n_ranges * sizeof *ranges);
    free(ranges);
    free(posted);
}

/* The last range that starts at or before id. */
static const id_range *find_range(const id_range *ranges, size_t count, int64_t id)
{
    for (; count > 1; count -= count / 2)
        ranges += ranges[count / 2].first <= id ? count / 2 : 0;
    return ranges;
}

void px_build_ghosts(px_builder *builder, size_t n_owned, const int64_t *ghost_ids, size_t n_ghosts)
{
    px_setup *setup = &builder->setup;
    id_range own = {.rank = setup->rank};
    int64_t total;
    if (!px_setup_number(setup, "owned entries", n_owned, &own.first, &total))
        return;
    own.end = own.first + (int64_t)n_owned;
    const int shift = page_shift(total, setup->size);
    for (int64_t page = own.first >> shift; n_owned > 0 && page <= (own.end - 1) >> shift; page++)
        px_setup_post(setup, (int)page, &own, sizeof own);
    ask_directory(setup, ghost_ids, n_ghosts, total, shift);
    keep_page(setup);

    size_t n_ranges;
    id_range *ranges = px_setup_collect(setup, sizeof *ranges, &n_ranges);
    px_origin *origins = px_setup_take(setup, n_ghosts, sizeof *origins);
    /* The answers are complete only if no rank has failed. */
    if (px_setup_agree(setup, NULL, 0)) {
        for (size_t i = 0; i < n_ghosts; i++) {
            const id_range *range = find_range(ranges, n_ranges, ghost_ids[i]);
            origins[i] = (px_origin){(int)range->rank, ghost_ids[i] - range->first};
        }
        px_build_origins(builder, n_owned, origins, n_ghosts);
    }
    free(origins);
    free(ranges);
}

pexch_status pexch_plan_create_ghosts(pexch_context *context, const char *name, size_t n_owned,
                                      const int64_t *ghost_ids, size_t n_ghosts, pexch_plan **plan)
{
    px_builder builder;
    if (px_build_begin(&builder, context, __func__, name, 1, plan)) {
        px_build_ghost_array(&builder, n_owned, ghost_ids, n_ghosts);
        if (px_setup_agree(&builder.setup, NULL, 0))
            px_build_ghosts(&builder, n_owned, ghost_ids, n_ghosts);
    }
    return px_build_end(&builder);
}
