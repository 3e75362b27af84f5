/* Messages that other ranks carry part of the way, in bundles. One that is not worth copying goes
 * straight to its destination, and only a notice of it is carried, so that it is expected there. */
#ifndef PX_DISCOVERY_BUNDLE_H
#define PX_DISCOVERY_BUNDLE_H

#include "discovery/meet.h"
#include "message/record.h"

enum { PX_MOST_BUNDLED = 16 * 1024 };

/* Lane 0 is for the messages that go straight. */
enum { PX_LANE_TO_RELAY = 1, PX_LANE_CARRIED, PX_LANE_FROM_RELAY };

typedef struct px_item {
    int hop;          /* the rank that it goes to next, which may be this one */
    px_record record; /* of 0 bytes for a notice */
    const void *data;
    px_buffer *holder; /* of data, with a hold for this item; NULL if data is lent */
} px_item;

/* What this rank carries at the moment. */
typedef struct px_bundler {
    px_item *items;
    size_t count;
} px_bundler;

/* Takes over the sends. Those within the node go straight if near_goes_straight. */
void px_bundler_load(pexch_request *request, px_bundler *bundler, px_outgoing *sends,
                     size_t n_sends, bool near_goes_straight);

/* Sends each item on to its hop, in one bundle for each; see px_meet_send. */
void px_bundler_ship(pexch_request *request, px_bundler *bundler, unsigned lane,
                     px_ranks expectant);

/* Adds the items of the bundles among the request's arrived messages. */
void px_bundler_take(pexch_request *request, px_bundler *bundler);

/* For items that have reached their destination: delivers them, and receives what they give notice
 * of. */
void px_bundler_unload(pexch_request *request, px_bundler *bundler);

#endif
