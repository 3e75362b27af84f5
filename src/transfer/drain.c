/* Empties the communicator before it is freed.
 *
 * Why it is correct: envelopes from one rank are matched in order, so once a last, synchronous one
 * has been matched, so have all before it. A rank contributes only then, and takes in until the
 * consensus is over. The consensus's own messages are all awaited. */
#include "transfer/consensus.h"
#include "transfer/post.h"

static void consensus(pexch_request *request)
{
    px_agree(request, NULL, px_take_in);
}

void px_drain(pexch_request *request)
{
    px_engine *engine = request->engine;
    const px_envelope goodbye = {.form = PX_FORM_CREDIT};
    for (px_peer *peer = engine->links->peers; peer; peer = peer->hh.next)
        if (peer->wired)
            px_post(engine, request, peer, PX_SYNCHRONOUS | PX_THROUGH_MPI, &goodbye, NULL, 0);
    px_then(request, consensus);
}
