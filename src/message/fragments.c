#include "message/fragments.h"

#include "message/accept.h"
#include "message/chunks.h"

/* While the receiver reads one fragment, the sender writes the other. */
enum { MOST_FRAGMENT_BYTES = 64 * 1024, FRAGMENTS_UNDER_WAY = 2 };

/* The body of an announcement. */
typedef struct terms {
    uint64_t key; /* of the fragments, and of the requests for them */
    uint64_t fragment_bytes;
} terms;

_Static_assert(sizeof(terms) <= sizeof(px_location), "a receiver keeps this much of a body");

typedef struct px_offered {
    terms terms;
    pexch_request *request;
    px_outgoing send;
    size_t n_sent, n_fragments;
    px_buffer *prepared; /* the next fragment, or NULL */
    struct px_offered *prev, *next;
} offer;

typedef struct px_pull {
    terms terms;
    px_receipt receipt;
    size_t n_to_ask, n_to_come;
    px_peer *peer;
    struct px_pull *prev, *next;
} pull;

static size_t count_fragments(size_t bytes, size_t fragment_bytes)
{
    return bytes > 0 ? (bytes - 1) / fragment_bytes + 1 : 0;
}

/* The wanted entry is nearly always the oldest or the newest. */
#define FIND(list, wanted, found)                                                                  \
    for ((found) = (list)->prev->terms.key == (wanted) ? (list)->prev : (list);                    \
         (found)->terms.key != (wanted); (found) = (found)->next)                                  \
        ;

/* ---- The sender ---- */

/* Whole elements, unless a single one is too large for a fragment. */
static size_t fragment_bytes(const px_departure *departure, const px_outgoing *send)
{
    const size_t elem_size = departure->envelope.elem_size;
    const size_t unit = elem_size > 0 && elem_size <= MOST_FRAGMENT_BYTES ? elem_size : 1;
    const size_t most = MOST_FRAGMENT_BYTES - MOST_FRAGMENT_BYTES % unit;
    return px_chunk_bytes(departure->path.request->engine, unit,
                          send->bytes < most ? send->bytes : most);
}

static size_t next_bytes(const offer *self)
{
    const size_t left = self->send.bytes - self->n_sent * self->terms.fragment_bytes;
    return left < self->terms.fragment_bytes ? left : self->terms.fragment_bytes;
}

static px_buffer *fill(const offer *self, px_buffer *fragment)
{
    const size_t offset = self->n_sent * self->terms.fragment_bytes;
    memcpy(fragment->data, (const unsigned char *)self->send.data + offset, fragment->bytes);
    return fragment;
}

/* first may be NULL, or room for the first fragment. It is filled while the announcement travels.
 */
static void announce(px_departure *departure, const px_outgoing *send, px_buffer *first)
{
    pexch_request *request = departure->path.request;
    px_engine *engine = request->engine;
    px_peer *peer = (px_peer *)departure->path.link;
    offer *self = px_engine_take(engine, sizeof *self);
    if (!self)
        return;
    const uint64_t key = px_key(PX_KEY_FRAGMENT, px_peers_of(engine)->n_offers_ever++);
    *self =
        (offer){.terms = {key, fragment_bytes(departure, send)}, .request = request, .send = *send};
    self->n_fragments = count_fragments(send->bytes, self->terms.fragment_bytes);
    if (send->buffer)
        px_buffer_retain(send->buffer);
    DL_APPEND(peer->offers, self);
    px_request_hold(request, false);
    px_start_awaiting(engine, peer);
    px_depart(departure, PX_FORM_PULLED, &self->terms, sizeof self->terms);
    if (first)
        self->prepared = fill(self, first);
}

void px_offer(px_departure *departure, const px_outgoing *send)
{
    announce(departure, send, NULL);
}

bool px_offer_through_shared_memory(px_departure *departure, const px_outgoing *send)
{
    px_buffer *first =
        px_shared_new(departure->path.request->engine, fragment_bytes(departure, send));
    if (first)
        announce(departure, send, first);
    return first != NULL;
}

static void send_fragment(px_engine *engine, px_peer *peer, offer *self)
{
    px_buffer *fragment = self->prepared;
    self->prepared = NULL;
    if (!fragment && (fragment = px_buffer_new(engine, peer->link.rank, next_bytes(self))))
        fill(self, fragment);
    if (!fragment) {
        px_engine_starved(engine, next_bytes(self));
        return;
    }
    px_departure departure = {.path = {.link = &peer->link, .request = self->request},
                              .envelope = {.key = self->terms.key, .bytes = fragment->bytes}};
    departure.envelope.fragment_number = self->n_sent++;
    self->request->counters->messages[px_has_ring(&peer->link) ? PX_VIA_SHM : PX_VIA_MPI]++;
    px_depart_with(&departure, fragment);
}

void px_offer_pulled(px_engine *engine, px_peer *peer, const px_envelope *envelope)
{
    offer *self = NULL;
    FIND(peer->offers, envelope->key, self)
    for (uint64_t i = 0; i < envelope->bytes && !px_engine_broken(engine); i++)
        send_fragment(engine, peer, self);
    const bool declined = envelope->bytes == 0;
    if (self->n_sent < self->n_fragments && !declined)
        return;
    DL_DELETE(peer->offers, self);
    px_stop_awaiting(engine, peer);
    px_request_resume(self->request, false);
    px_buffer_release(engine, self->prepared);
    px_buffer_release(engine, self->send.buffer);
    px_pool_give(self);
}

/* ---- The receiver ---- */

static void ask(pull *self, size_t most)
{
    pexch_request *request = self->receipt.request;
    const size_t count = self->n_to_ask < most ? self->n_to_ask : most;
    self->n_to_ask -= count;
    px_notify(request->engine, request, self->peer, PX_FORM_PULL, self->terms.key, count);
}

static void end(px_engine *engine, pull *self)
{
    DL_DELETE(self->peer->pulls, self); /* NOLINT(*NullDereference): it is in the list */
    px_stop_awaiting(engine, self->peer);
    px_receipt_close(&self->receipt);
    px_pool_give(self);
}

void px_pull_start(pexch_request *request, const px_incoming *recv, px_peer *peer, px_buffer *head,
                   bool welcome)
{
    px_engine *engine = request->engine;
    pull *self = px_engine_take(engine, sizeof *self);
    if (!self)
        return;
    memcpy(&self->terms, head->body, sizeof self->terms);
    self->peer = peer;
    if (!px_receipt_open(&self->receipt, request, recv, head, welcome))
        return;
    self->n_to_ask = self->n_to_come =
        self->receipt.data ? count_fragments(head->envelope.bytes, self->terms.fragment_bytes) : 0;
    px_buffer_release(engine, head);
    DL_APPEND(peer->pulls, self);
    px_start_awaiting(engine, peer);
    ask(self, FRAGMENTS_UNDER_WAY);
    if (self->n_to_come == 0)
        end(engine, self);
}

void px_pull_arrive(px_engine *engine, px_peer *peer, px_buffer *fragment)
{
    const px_envelope *envelope = &fragment->envelope;
    pull *self = NULL;
    FIND(peer->pulls, envelope->key, self)
    const size_t offset = envelope->fragment_number * self->terms.fragment_bytes;
    memcpy(self->receipt.data + offset, fragment->data, fragment->bytes);
    px_buffer_release(engine, fragment);
    if (self->n_to_ask > 0)
        ask(self, 1);
    if (--self->n_to_come == 0)
        end(engine, self);
}

bool px_fragments_await(const px_peer *peer, const pexch_request *request)
{
    for (const offer *out = peer->offers; out; out = out->next)
        if (out->request == request)
            return true;
    for (const pull *in = peer->pulls; in; in = in->next)
        if (in->receipt.request == request)
            return true;
    return false;
}
