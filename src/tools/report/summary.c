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

static void fill_bins(px_summary *summary, const px_pattern *pattern)
{
    /* A power of two, as the ranks of a node mostly are. */
    int group = 1;
    while (group * PX_MAP_SIDE < pattern->n_ranks)
        group *= 2;
    summary->ranks_per_cell = group;
    summary->map_side = (pattern->n_ranks + group - 1) / group;
    summary->rounds_per_bar =
        pattern->n_rounds > 0 ? divide_up(pattern->n_rounds, PX_MOST_BARS) : 1;
    summary->n_bars = divide_up(pattern->n_rounds, summary->rounds_per_bar);

    for (size_t r = 0; r < pattern->n_rounds; r++) {
        summary->n_empty_rounds += pattern->round_start[r] == pattern->round_start[r + 1];
        for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++) {
            const px_pattern_message *message = &pattern->messages[i];
            px_traffic one = {1, message->bytes};
            add(&summary->total, one);
            add(&summary->map[message->source / group][message->destination / group], one);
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
    if (!summary || !list_pairs_and_ranks(summary, pattern)) {
        free(summary);
        return NULL;
    }
    fill_bins(summary, pattern);
    return summary;
}
