/* NBX, after Hoefler, Siebert and Lumsdaine (2010), with MPI's own calls.
 *
 * Why it is correct: a rank enters the barrier only when its MPI_Issends have been matched, so when
 * the barrier completes, every envelope of the round has reached its receiver. A rank that is
 * already in the next round stamps another key, and barriers are posted in the order of the calls.
 * The barrier carries no flags, so a rank that has failed writes to everybody. */
#include "discovery/algorithms.h"

static void stop(pexch_request *request)
{
    px_stop_listening(request);
    px_then(request, px_round_end);
}

static void take_in(pexch_request *request)
{
    px_links_take_in(request);
    px_then(request, stop);
}

static void enter_barrier(pexch_request *request)
{
    PX_COLLECTIVE(request, MPI_Ibarrier, request->engine->comm);
    px_turn_pass(request);
    px_then(request, take_in);
}

static void await_turn(pexch_request *request)
{
    px_turn_await(request, enter_barrier);
}

void px_nbx(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_engine *engine = request->engine;
    for (int rank = 0; request->flags & PX_FLAG_TROUBLE && rank < engine->size; rank++)
        px_send(request, 0, &(px_outgoing){.rank = rank, .flags = PX_SYNCHRONOUS | PX_THROUGH_MPI});
    for (size_t i = 0; i < round->n_sends; i++)
        round->sends[i].flags |= PX_THROUGH_MPI;
    px_meet_send(request, 0, round->sends, round->n_sends, PX_NOBODY);
    px_receive(request, 0,
               &(px_incoming){PEXCH_ANY_RANK, PX_LISTEN | PX_BACKGROUND, PX_ANY_SIZE, NULL, NULL});
    px_then(request, await_turn);
}
