/* Empties the communicator before it is freed.
 *
 * Why it is correct: envelopes from one rank are handed on in order, so once a last, synchronous
 * one has been taken in, so have all before it. A rank contributes only when its own have been
 * matched, and takes in after the consensus. The consensus's own messages are all awaited. */
#include "message/consensus.h"

static void agree(pexch_request *request)
{
    px_agree(request, NULL, px_links_take_in);
}

void px_drain(pexch_request *request)
{
    px_engine *engine = request->engine;
    px_envelope last = {0};
    px_set_form(&last, PX_FORM_CREDIT);
    for (px_link *link = engine->links->table; link; link = link->hh.next)
        if (link->wire.used)
            px_link_post(engine, &(px_path){link, request, PX_SYNCHRONOUS | PX_THROUGH_MPI}, &last,
                         NULL, 0);
    px_then(request, agree);
}
