/* A channel's growing messages, one for each destination. */
#ifndef PX_CHANNEL_STREAMS_H
#define PX_CHANNEL_STREAMS_H

#include "channel/channel.h"

/* Empties the streams into sends that hold their buffers: in scratch memory, by ascending rank. */
px_outgoing *px_streams_take(pexch_request *request, size_t *n_sends);

void px_streams_destroy(pexch_channel *channel);

#endif
