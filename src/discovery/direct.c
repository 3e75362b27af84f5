/* One trip: every rank sends every other its message, or an empty one. So each hears from all, and
 * that is the consensus. */
#include "discovery/algorithms.h"

static void post_chunks(pexch_request *request)
{
    request->withholds = false;
    if (request->withheld)
        px_post_chunks(request);
    px_round_end(request);
}

void px_direct(pexch_request *request)
{
    px_round *round = (px_round *)request;
    /* Inside a node MPI has no queue for a handshake to wait in. */
    request->withholds = request->engine->nodes.count > 1;
    px_meet_send(request, 0, round->sends, round->n_sends, px_everybody(request->engine));
    px_meet_receive(request, 0, px_everybody(request->engine), 0);
    px_then(request, post_chunks);
}
