/* How the tags that every MPI has are shared out. The link takes the first few. Then come those
 * that a sender deals to its chunked messages, and then sets that a plan can reserve. */
#ifndef PX_MESSAGE_TAGS_H
#define PX_MESSAGE_TAGS_H

#include "message/peer.h"

enum {
    PX_LAST_TAG = 32767,
    PX_DEALT_TAGS = 64, /* for each peer */
    PX_FIRST_RESERVED_TAG = PX_FIRST_FREE_TAG + PX_DEALT_TAGS,

    /* A set has one tag for envelopes, and two for each size class of chunk. A receive on one of
     * those has room for the whole class, so a peer that sends another size cannot truncate it. The
     * two are for even and odd lanes, so that a peer that is one run ahead cannot fill it. */
    PX_SMALLEST_CHUNK_CLASS = 14,
    PX_CHUNK_CLASSES = 32 - PX_SMALLEST_CHUNK_CLASS,
    PX_TAGS_IN_SET = 1 + 2 * PX_CHUNK_CLASSES,
    PX_TAG_SETS = (PX_LAST_TAG + 1 - PX_FIRST_RESERVED_TAG) / PX_TAGS_IN_SET
};

_Static_assert(PX_TAG_SETS <= 8 * sizeof((px_peers *)0)->tag_sets, "each set has its bit");

/* Lets the request's PX_AT_ONCE sends and PX_PREPOSTED receives use a set, which no other request
 * may be using on any rank. Without one, they need calls at both ends like any others. */
static inline void px_use_tag_set(pexch_request *request, int set)
{
    px_transfers_of(request)->reserved_tags = PX_FIRST_RESERVED_TAG + set * PX_TAGS_IN_SET;
}

/* The first set from this one on that this rank has not reserved, or PX_TAG_SETS. */
static inline int px_free_tag_set(const px_engine *engine, int set)
{
    while (set < PX_TAG_SETS && px_peers_of(engine)->tag_sets[set / 64] >> set % 64 & 1)
        set++;
    return set;
}

/* Reserves a free set, or frees a reserved one. */
static inline void px_toggle_tag_set(const px_engine *engine, int set)
{
    px_peers_of(engine)->tag_sets[set / 64] ^= UINT64_C(1) << set % 64;
}

static inline unsigned px_chunk_class(size_t chunk_bytes)
{
    const unsigned size_class = px_size_class(chunk_bytes);
    return size_class > PX_SMALLEST_CHUNK_CLASS ? size_class : PX_SMALLEST_CHUNK_CLASS;
}

static inline int px_reserved_chunk_tag(const pexch_request *request, uint64_t key,
                                        size_t chunk_bytes)
{
    const unsigned pair = px_chunk_class(chunk_bytes) - PX_SMALLEST_CHUNK_CLASS;
    return px_transfers_of(request)->reserved_tags + 1 + (int)(2 * pair + px_lane_of(key) % 2);
}

#endif
