/* The rounds of direct.h that have several sends, or cross between nodes. */
#include "discovery/algorithms.h"

static void post_chunks(pexch_request *request)
{
    px_post_withheld(request);
    px_round_end(request);
}

/* Between nodes, MPI's handshakes for what this rank receives would queue behind its own chunks. */
PX_ASIDE static void meet_between_nodes(px_round *round)
{
    pexch_request *request = &round->request;
    for (size_t i = 0; i < round->n_sends; i++)
        round->sends[i].flags |= PX_WITHHELD;
    px_meet_send(request, 0, round->sends, round->n_sends, px_everybody(request->engine));
    px_meet_receive(request, 0, px_everybody(request->engine), PX_PAYLOAD_IN_BACKGROUND);
    px_then(request, post_chunks);
}

void px_direct(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (request->engine->nodes.count > 1) {
        meet_between_nodes(round);
        return;
    }
    px_meet_send(request, 0, round->sends, round->n_sends, px_everybody(request->engine));
    px_meet_receive(request, 0, px_everybody(request->engine), 0);
    px_then(request, px_round_end);
}
