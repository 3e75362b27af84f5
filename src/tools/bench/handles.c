#include "tools/bench/handles.h"

#include <stdlib.h>

/* The greatest common divisor of a round's sizes. */
static size_t entry_bytes_of(const px_pattern *pattern, size_t r)
{
    uint64_t divisor = 0;
    for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++) {
        for (uint64_t rest = pattern->messages[i].bytes; rest > 0;) {
            const uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    }
    return divisor > 0 ? divisor : 1;
}

static bool fit_one_plan(const px_script *script, const px_pattern *pattern, size_t r, size_t other)
{
    const size_t *start = pattern->round_start;
    const size_t count = start[r + 1] - start[r];
    if (pattern->round_name[r] != pattern->round_name[other] ||
        count != start[other + 1] - start[other])
        return false;
    for (size_t i = 0; i < count; i++) {
        const px_pattern_message *a = &pattern->messages[start[r] + i];
        const px_pattern_message *b = &pattern->messages[start[other] + i];
        if (a->source != b->source || a->destination != b->destination ||
            a->bytes / script->rounds[r].entry_bytes !=
                b->bytes / script->rounds[other].entry_bytes)
            return false;
    }
    return true;
}

static void assign_plan(px_script *script, const px_pattern *pattern, size_t r)
{
    px_script_round *round = &script->rounds[r];
    size_t *n_plans = &script->n_handles[PX_KIND_PLAN];
    round->entry_bytes = entry_bytes_of(pattern, r);
    while (round->handle < *n_plans &&
           !fit_one_plan(script, pattern, r, script->first_round_of_plan[round->handle]))
        round->handle++;
    if (round->handle == PX_MOST_HANDLES) {
        round->kind = PX_KIND_KNOWN;
        script->n_rounds_without_plan++;
    } else if (round->handle == *n_plans) {
        script->first_round_of_plan[(*n_plans)++] = r;
    }
}

void px_assign_handles(px_script *script, const px_pattern *pattern)
{
    /* By name: one more than the index of its channel, or 0. */
    size_t *channels = px_bench_allocate(pattern->n_names, sizeof *channels);
    for (size_t r = 0; r < script->n_rounds; r++) {
        px_script_round *round = &script->rounds[r];
        const uint32_t name = pattern->round_name[r];
        round->kind = pattern->names[name].kind;
        size_t *n_handles = &script->n_handles[round->kind];
        if (round->kind == PX_KIND_PLAN) {
            assign_plan(script, pattern, r);
        } else if (round->kind != PX_KIND_KNOWN) {
            if (channels[name] == 0)
                channels[name] = *n_handles < PX_MOST_HANDLES ? ++*n_handles : PX_MOST_HANDLES;
            round->handle = (unsigned)channels[name] - 1;
        }
        script->n_rounds_of[round->kind]++;
    }
    free(channels);
}

pexch_channel *px_make_neighbor_channel(const px_script *script, size_t index,
                                        pexch_context *context, const char *name)
{
    bool *is_listed = px_bench_allocate((size_t)script->n_ranks, sizeof *is_listed);
    int *ranks = px_bench_allocate((size_t)script->n_ranks, sizeof *ranks);
    size_t count = 0;
    for (size_t r = 0; r < script->n_rounds; r++) {
        const px_script_round *round = &script->rounds[r];
        if (round->kind != PX_KIND_NEIGHBORS || round->handle != index)
            continue;
        for (size_t i = 0; i < round->n_sends; i++) {
            const int rank = round->sends[i].rank;
            if (!is_listed[rank])
                ranks[count++] = rank;
            is_listed[rank] = true;
        }
    }
    pexch_channel *channel = NULL;
    px_must(pexch_channel_create_neighbors(context, name, ranks, count, &channel));
    free(is_listed);
    free(ranks);
    return channel;
}

pexch_plan *px_make_plan(const px_script *script, size_t index, pexch_context *context,
                         const char *name)
{
    const px_script_round *round = &script->rounds[script->first_round_of_plan[index]];
    const size_t n_lists = round->n_sends + round->n_arrivals;
    pexch_index_list *lists = px_bench_allocate(n_lists, sizeof *lists);
    size_t n_entries = 0;
    for (size_t i = 0; i < n_lists; i++) {
        const bool sends = i < round->n_sends;
        const size_t k = sends ? i : i - round->n_sends;
        lists[i].rank = sends ? round->sends[k].rank : round->recvs[k].rank;
        lists[i].count =
            (sends ? round->sends[k].count : round->recvs[k].count) / round->entry_bytes;
        n_entries += lists[i].count;
    }
    /* The messages follow each other in the outbox, so the indices just count up. */
    int64_t *indices = px_bench_allocate(n_entries, sizeof *indices);
    for (size_t i = 0; i < n_entries; i++)
        indices[i] = (int64_t)i;
    for (size_t i = 0, first = 0; i < n_lists; first += lists[i++].count)
        lists[i].indices = indices + first;
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_lists(context, name, lists, round->n_sends, lists + round->n_sends,
                                    round->n_arrivals, &plan));
    free(indices);
    free(lists);
    return plan;
}
