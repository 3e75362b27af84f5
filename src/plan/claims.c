/* Under PEXCH_CHECK, neighbours tell each other in words what they run. */
#include "context/deadlock.h"
#include "plan/run.h"

#include <stdio.h>
#include <string.h>

/* The text is empty if the rank's arguments are bad. */
typedef struct claim {
    uint64_t layout;
    char text[184];
} claim;

typedef struct px_claims {
    claim own;
    px_buffer *others[]; /* by neighbour */
} px_claims;

const char *px_name_layout(int64_t hash)
{
    (void)hash;
    return "as given";
}

void px_claims_swap(px_run *run)
{
    pexch_request *request = &run->request;
    const pexch_plan *plan = px_plan_of(run);
    px_claims *claims =
        px_scratch(request, 1, sizeof *claims + plan->n_neighbors * sizeof(px_buffer *));
    if (!claims)
        return;
    px_deadlock_count_run(request);
    claim *own = memset(&claims->own, 0, sizeof *own);
    if (!px_failed(request)) {
        const int used =
            snprintf(own->text, sizeof own->text, "%s%s%s on ", request->call,
                     run->combines ? " with " : "", run->combines ? px_op_name(run->op) : "");
        px_fields_describe(&run->fields, own->text + used, sizeof own->text - (size_t)used);
        own->layout = run->fields.layout;
    }
    run->claims = claims;
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        const int rank = plan->neighbors[i].rank;
        const unsigned lane = PX_LANE_CLAIM + run->parity;
        claims->others[i] = NULL;
        px_send(request, lane, &(px_outgoing){rank, PX_AT_ONCE, own, sizeof *own, NULL});
        px_receive(request, lane,
                   &(px_incoming){rank, PX_PREPOSTED, sizeof *own, NULL, &claims->others[i]});
    }
}

/* Claims explain a difference better than the size of a message does, so they take its place. */
void px_claims_compare(px_run *run)
{
    pexch_request *request = &run->request;
    const pexch_plan *plan = px_plan_of(run);
    const claim *own = &run->claims->own;
    bool settled = !own->text[0] || px_engine_broken(request->engine);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_buffer *buffer = run->claims->others[i];
        const claim *other = buffer ? (const claim *)(const void *)buffer->data : NULL;
        if (!settled && other && other->text[0] &&
            (other->layout != own->layout || strcmp(other->text, own->text) != 0)) {
            request->error = NULL;
            px_fail(request, PEXCH_ERR_MISMATCH, "rank %d calls %s, but rank %d calls %s",
                    request->engine->rank, own->text, plan->neighbors[i].rank, other->text);
            settled = true;
        }
        px_buffer_release(request->engine, buffer);
    }
}
