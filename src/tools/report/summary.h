/* A pattern's traffic, added up in the ways that the report shows. */
#ifndef PX_TOOLS_SUMMARY_H
#define PX_TOOLS_SUMMARY_H

#include "tools/common/pattern.h"

enum {
    PX_MAP_SIDE = 128,     /* most cells along a side of the heat map */
    PX_NAME_MAP_SIDE = 64, /* the same for one name */
    PX_LISTED_NAMES = 24,
    PX_MOST_BARS = 200,   /* in the chart of rounds */
    PX_SIZE_CLASSES = 37, /* class k holds the sizes from 2^k to below 2^(k + 1) */
    PX_LISTED = 10        /* ranks and pairs */
};

typedef struct px_traffic {
    uint64_t messages, bytes;
} px_traffic;

typedef struct px_pair_traffic {
    int source, destination;
    px_traffic traffic;
} px_pair_traffic;

typedef struct px_rank_traffic {
    int rank;
    px_traffic sent, received;
    uint64_t destinations;
} px_rank_traffic;

typedef struct px_map {
    int n_ranks, ranks_per_cell, side;
    px_traffic *cells; /* by source, then destination */
} px_map;

typedef struct px_name_traffic {
    const px_pattern_name *name;
    size_t n_rounds;
    px_traffic traffic;
} px_name_traffic;

typedef struct px_summary {
    px_traffic total;
    uint64_t median_bytes, most_bytes; /* of a message */
    size_t n_empty_rounds;

    px_map map;

    size_t n_listed_names;
    px_name_traffic names[PX_LISTED_NAMES]; /* the heaviest first */
    px_map name_maps[PX_LISTED_NAMES];
    px_name_traffic other_names; /* added up */

    px_traffic sizes[PX_SIZE_CLASSES];

    size_t rounds_per_bar, n_bars;
    px_traffic bars[PX_MOST_BARS];

    size_t n_pairs, n_active_ranks;
    px_pair_traffic pairs[PX_LISTED]; /* the heaviest first */
    px_rank_traffic ranks[PX_LISTED]; /* the busiest first, by bytes sent and received */
} px_summary;

/* NULL without memory. Time and memory follow the messages, not the ranks. */
px_summary *px_summarize(const px_pattern *pattern);

/* Accepts NULL. */
void px_summary_free(px_summary *summary);

#endif
