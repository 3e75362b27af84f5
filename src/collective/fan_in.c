/* Every rank checks the whole path and keeps its own part: whom it merges, in order, and where the
 * result goes. No rank acts after it has sent, so the steps form a tree and nobody waits in a
 * circle. */
#include "collective/collective.h"

#include <string.h>

enum { NOBODY = -1 };

typedef struct fan_in {
    pexch_request request;
    pexch_merge *merge;
    void *user;
    int root;
    int last;        /* the rank on which the path ends */
    int destination; /* of this rank's result; NOBODY outside the path */
    int *senders;    /* still to be merged */
    size_t n_senders;

    const void *data; /* this rank's result so far */
    size_t bytes;
    px_buffer *merged; /* holds data after the first merge */
    px_buffer *incoming;
} fan_in;

typedef enum role { OUTSIDE, HOLDING, SENT } role;

static bool check_step(pexch_request *request, const unsigned char *roles, pexch_step step,
                       size_t index)
{
    if (!px_check_rank(request, "receiver", step.receiver) ||
        !px_check_rank(request, "sender", step.sender))
        return false;
    if (step.receiver == step.sender)
        px_fail(request, PEXCH_ERR_ARGUMENT, "in step %zu rank %d sends to itself", index,
                step.sender);
    else if (roles[step.receiver] == SENT || roles[step.sender] == SENT)
        px_fail(request, PEXCH_ERR_ARGUMENT, "in step %zu rank %d acts after it has sent", index,
                roles[step.sender] == SENT ? step.sender : step.receiver);
    return !px_failed(request);
}

static void check_path(pexch_request *request, const pexch_step *steps, size_t n_steps)
{
    const size_t size = (size_t)request->engine->size;
    unsigned char *roles = px_scratch(request, size, 1);
    if (!roles)
        return;
    memset(roles, OUTSIDE, size);
    for (size_t i = 0; i < n_steps; i++) {
        if (!check_step(request, roles, steps[i], i))
            return;
        roles[steps[i].receiver] = HOLDING;
        roles[steps[i].sender] = SENT;
    }
    const int last = steps[n_steps - 1].receiver;
    for (size_t i = 0; i < n_steps && !px_failed(request); i++)
        if (steps[i].receiver != last && roles[steps[i].receiver] == HOLDING)
            px_fail(request, PEXCH_ERR_ARGUMENT, "the path ends on both rank %d and rank %d",
                    steps[i].receiver, last);
}

/* Keeps this rank's part of a valid path, and makes the whole a term. */
static void read_path(fan_in *self, const pexch_step *steps, size_t n_steps)
{
    pexch_request *request = &self->request;
    const int rank = request->engine->rank;
    self->last = n_steps > 0 ? steps[n_steps - 1].receiver : self->root;
    self->destination = rank == self->last ? self->root : NOBODY;
    self->senders = px_scratch(request, n_steps + 1, sizeof *self->senders);
    uint64_t hash = 0;
    for (size_t i = 0; i < n_steps && self->senders; i++) {
        if (steps[i].receiver == rank)
            self->senders[self->n_senders++] = steps[i].sender;
        if (steps[i].sender == rank)
            self->destination = steps[i].receiver;
        hash =
            px_hash_add(px_hash_add(hash, (uint64_t)steps[i].receiver), (uint64_t)steps[i].sender);
    }
    px_add_term(request, "steps", (int64_t)n_steps, NULL);
    px_add_term(request, "path checksum", (int64_t)(hash >> 1), NULL);
}

static void merge_incoming(fan_in *self)
{
    pexch_request *request = &self->request;
    /* The last result is written where its reader will find it. */
    const int reader = self->n_senders == 0 ? self->destination : request->engine->rank;
    size_t bytes = self->bytes + self->incoming->bytes;
    px_buffer *result = NULL;
    do {
        px_drop(request, &result);
        result = px_buffer_for(request, reader, bytes);
        if (!result)
            return;
        request->engine->is_in_callback = true;
        bytes = self->merge(self->data, self->bytes, self->incoming->data, self->incoming->bytes,
                            result->data, result->bytes, self->user);
        request->engine->is_in_callback = false;
    } while (bytes > result->bytes);
    px_drop(request, &self->merged);
    self->merged = result;
    self->data = result->data;
    self->bytes = result->bytes = bytes;
}

static void hand_on(fan_in *self)
{
    pexch_request *request = &self->request;
    if (self->merged)
        px_send_buffer(request, self->destination, self->merged);
    else
        px_send_part(request, self->destination, self->data, 0, self->bytes);
}

static void keep_result(fan_in *self)
{
    pexch_request *request = &self->request;
    if (!self->merged && self->bytes > 0 && !px_failed(request)) {
        self->merged = px_buffer_for(request, self->root, self->bytes);
        if (self->merged)
            memcpy(self->merged->data, self->data, self->bytes);
    }
    px_deliver_from(request, self->root, self->merged);
    self->merged = NULL;
}

static void step(pexch_request *request)
{
    fan_in *self = (fan_in *)request;
    const int rank = request->engine->rank;
    if (self->incoming && !px_failed(request))
        merge_incoming(self);
    px_drop(request, &self->incoming);

    if (self->n_senders > 0) {
        self->n_senders--;
        px_receive_buffer(request, *self->senders++, &self->incoming);
        px_then(request, step);
        return;
    }
    if (self->destination == rank)
        keep_result(self);
    else if (self->destination != NOBODY)
        hand_on(self);
    if (rank == self->root && rank != self->last)
        px_receive_buffer(request, self->last, NULL);
}

static void finish(pexch_request *request)
{
    fan_in *self = (fan_in *)request;
    px_drop(request, &self->merged);
    px_drop(request, &self->incoming);
    px_channel_publish(request);
}

pexch_status pexch_fan_in(pexch_channel *channel, int root, const pexch_step *steps, size_t n_steps,
                          const void *data, size_t bytes, pexch_merge *merge, void *user,
                          pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    fan_in *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    self->merge = merge;
    self->user = user;
    self->root = root;
    self->data = data;
    px_call_on_finish(operation, finish);

    px_term_root(operation, root);
    if (n_steps > 0 && !merge)
        px_fail(operation, PEXCH_ERR_ARGUMENT, "merge is NULL");
    if (n_steps > 0 && px_check_array(operation, "steps", steps, n_steps, sizeof *steps))
        check_path(operation, steps, n_steps);
    if (!px_failed(operation))
        read_path(self, steps, n_steps);
    self->bytes = px_borrow(operation, data, self->destination == NOBODY ? 0 : bytes);
    px_agree(operation, NULL, step);
    return px_call_run(&call, operation, NULL);
}
