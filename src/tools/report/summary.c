#include "tools/report/summary.h"

#include <stdlib.h>

static void add(px_traffic *sum, px_traffic more)
{
    sum->messages += more.messages;
    sum->bytes += more.bytes;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_ends(const void *first, const void *second)
{
    const px_pair_traffic *a = first;
    const px_pair_traffic *b = second;
    return a->source != b->source ? a->source - b->source : a->destination - b->destination;
}

static int heaviest_first(const void *first, const void *second)
{
    const px_pair_traffic *a = first;
    const px_pair_traffic *b = second;
    int order = compare_numbers(b->traffic.bytes, a->traffic.bytes);
    return order != 0 ? order : by_ends(a, b);
}

static int by_rank(const void *first, const void *second)
{
    return ((const px_rank_traffic *)first)->rank - ((const px_rank_traffic *)second)->rank;
}

static int busiest_first(const void *first, const void *second)
{
    const px_rank_traffic *a = first;
    const px_rank_traffic *b = second;
    int order =
        compare_numbers(b->sent.bytes + b->received.bytes, a->sent.bytes + a->received.bytes);
    return order != 0 ? order : by_rank(a, b);
}

static size_t divide_up(size_t count, size_t divisor)
{
    return (count + divisor - 1) / divisor;
}

static bool open_map(px_map *map, int n_ranks, int most_side)
{
    /* A power of two, as the ranks of a node mostly are. */
    int group = 1;
    while (group * most_side < n_ranks)
        group *= 2;
    const int side = (n_ranks + group - 1) / group;
    *map = (px_map){n_ranks, group, side, calloc((size_t)side * (size_t)side, sizeof(px_traffic))};
    return map->cells != NULL;
}

static void add_to_map(const px_map *map, const px_pattern_message *message)
{
    const int row = message->source / map->ranks_per_cell;
    const int column = message->destination / map->ranks_per_cell;
    add(&map->cells[row * map->side + column], (px_traffic){1, message->bytes});
}

static int heaviest_name_first(const void *first, const void *second)
{
    const px_name_traffic *a = first;
    const px_name_traffic *b = second;
    int order = compare_numbers(b->traffic.bytes, a->traffic.bytes);
    return order != 0 ? order : (a->name > b->name) - (a->name < b->name);
}

static bool list_names(px_summary *summary, const px_pattern *pattern)
{
    px_name_traffic *names = calloc(pattern->n_names + 1, sizeof *names);
    if (!names)
        return false;
    for (size_t r = 0; r < pattern->n_rounds; r++) {
        px_name_traffic *sum = &names[pattern->round_name[r]];
        sum->name = &pattern->names[pattern->round_name[r]];
        sum->n_rounds++;
        for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++)
            add(&sum->traffic, (px_traffic){1, pattern->messages[i].bytes});
    }
    qsort(names, pattern->n_names, sizeof *names, heaviest_name_first);
    for (size_t i = 0; i < pattern->n_names; i++) {
        if (i < PX_LISTED_NAMES) {
            summary->names[summary->n_listed_names++] = names[i];
        } else {
            summary->other_names.n_rounds += names[i].n_rounds;
            add(&summary->other_names.traffic, names[i].traffic);
        }
    }
    free(names);
    return true;
}

static bool map_names(px_summary *summary, const px_pattern *pattern)
{
    for (size_t k = 0; k < summary->n_listed_names; k++) {
        if (!open_map(&summary->name_maps[k], pattern->n_ranks, PX_NAME_MAP_SIDE))
            return false;
        for (size_t r = 0; r < pattern->n_rounds; r++)
            if (&pattern->names[pattern->round_name[r]] == summary->names[k].name)
                for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++)
                    add_to_map(&summary->name_maps[k], &pattern->messages[i]);
    }
    return true;
}

static void fill_bins(px_summary *summary, const px_pattern *pattern)
{
    summary->rounds_per_bar =
        pattern->n_rounds > 0 ? divide_up(pattern->n_rounds, PX_MOST_BARS) : 1;
    summary->n_bars = divide_up(pattern->n_rounds, summary->rounds_per_bar);

    for (size_t r = 0; r < pattern->n_rounds; r++) {
        summary->n_empty_rounds += pattern->round_start[r] == pattern->round_start[r + 1];
        for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++) {
            const px_pattern_message *message = &pattern->messages[i];
            px_traffic one = {1, message->bytes};
            add(&summary->total, one);
            add_to_map(&summary->map, message);
            add(&summary->sizes[63 - __builtin_clzll(message->bytes)], one);
            add(&summary->bars[r / summary->rounds_per_bar], one);
        }
    }
}

/* Turns one entry per message into one per pair of ranks. */
static void merge_pairs(px_summary *summary, px_pair_traffic *pairs, size_t count)
{
    qsort(pairs, count, sizeof *pairs, heaviest_first);
    summary->most_bytes = pairs[0].traffic.bytes;
    summary->median_bytes = pairs[count / 2].traffic.bytes;

    qsort(pairs, count, sizeof *pairs, by_ends);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (by_ends(&pairs[last], &pairs[i]) == 0)
            add(&pairs[last].traffic, pairs[i].traffic);
        else
            pairs[++last] = pairs[i];
    }
    summary->n_pairs = last + 1;
    qsort(pairs, summary->n_pairs, sizeof *pairs, heaviest_first);
    for (size_t i = 0; i < summary->n_pairs && i < PX_LISTED; i++)
        summary->pairs[i] = pairs[i];
}

static bool list_ranks(px_summary *summary, const px_pair_traffic *pairs)
{
    size_t count = 2 * summary->n_pairs;
    px_rank_traffic *ranks = calloc(count, sizeof *ranks);
    if (!ranks)
        return false;
    for (size_t i = 0; i < summary->n_pairs; i++) {
        ranks[2 * i] =
            (px_rank_traffic){.rank = pairs[i].source, .sent = pairs[i].traffic, .destinations = 1};
        ranks[2 * i + 1] =
            (px_rank_traffic){.rank = pairs[i].destination, .received = pairs[i].traffic};
    }
    qsort(ranks, count, sizeof *ranks, by_rank);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (ranks[last].rank == ranks[i].rank) {
            add(&ranks[last].sent, ranks[i].sent);
            add(&ranks[last].received, ranks[i].received);
            ranks[last].destinations += ranks[i].destinations;
        } else {
            ranks[++last] = ranks[i];
        }
    }
    summary->n_active_ranks = last + 1;
    qsort(ranks, summary->n_active_ranks, sizeof *ranks, busiest_first);
    for (size_t i = 0; i < summary->n_active_ranks && i < PX_LISTED; i++)
        summary->ranks[i] = ranks[i];
    free(ranks);
    return true;
}

static bool list_pairs_and_ranks(px_summary *summary, const px_pattern *pattern)
{
    if (pattern->n_messages == 0)
        return true;
    px_pair_traffic *pairs = calloc(pattern->n_messages, sizeof *pairs);
    if (!pairs)
        return false;
    for (size_t i = 0; i < pattern->n_messages; i++) {
        const px_pattern_message *message = &pattern->messages[i];
        pairs[i] = (px_pair_traffic){message->source, message->destination, {1, message->bytes}};
    }
    merge_pairs(summary, pairs, pattern->n_messages);
    bool ok = list_ranks(summary, pairs);
    free(pairs);
    return ok;
}

px_summary *px_summarize(const px_pattern *pattern)
{
    px_summary *summary = calloc(1, sizeof *summary);
    if (!summary || !list_pairs_and_ranks(summary, pattern) ||
        !open_map(&summary->map, pattern->n_ranks, PX_MAP_SIDE) || !list_names(summary, pattern) ||
        !map_names(summary, pattern)) {
        px_summary_free(summary);
        return NULL;
    }
    fill_bins(summary, pattern);
    return summary;
}

void px_summary_free(px_summary *summary)
{
    if (!summary)
        return;
    free(summary->map.cells);
    for (size_t k = 0; k < PX_LISTED_NAMES; k++)
        free(summary->name_maps[k].cells);
    free(summary);
}
