/* The link inside a node. A rank reads only the rings from which it expects something. A sender
 * that needs it to read another rings its doorbell: when the ring is full, or for a synchronous
 * envelope.
 *
 * Why it is correct: the sender sets its bit after it has published its slots, with release. The
 * reader clears the bits, with acquire, before it reads the rings. So it finds all that was
 * published before the bit, and a bit that is set later stays set for its next look. */
#include "link/links.h"

/* Ranks whose positions on the node differ by this share a bit. */
enum { DOORBELL_BITS = 64 };

void px_rings_open(px_engine *engine, px_in_ring *in_rings, const int *joined)
{
    px_links *links = engine->links;
    const px_nodes *nodes = &engine->nodes;
    links->in_rings = in_rings;
    for (int index = 0; index < px_node_size(nodes, nodes->mine); index++) {
        in_rings[index] = (px_in_ring){0};
        if (index == nodes->my_index || !joined[index])
            continue;
        in_rings[index].ring = px_segment_ring(&links->segment, index, nodes->my_index).ring;
        links->n_in_rings++;
    }
    if (links->n_in_rings > 0)
        links->doorbell = px_segment_doorbell(&links->segment, nodes->my_index);
}

static void ring_doorbell(const px_engine *engine, const px_link *link)
{
    const px_nodes *nodes = &engine->nodes;
    _Atomic uint64_t *doorbell =
        px_segment_doorbell(&engine->links->segment, px_node_index_of(nodes, link->rank));
    const uint64_t bit = UINT64_C(1) << nodes->my_index % DOORBELL_BITS;
    atomic_fetch_or_explicit(doorbell, bit, memory_order_release);
}

bool px_link_write(px_engine *engine, px_link *link, bool synchronous, const px_envelope *envelope,
                   const void *body, size_t body_bytes)
{
    px_slot *slot = px_ring_claim(&link->out);
    if (slot) {
        px_copy_short(slot->body, body, body_bytes);
        slot->envelope = *envelope;
        px_link_publish(link, slot);
    }
    if (slot ? synchronous : !link->has_rung)
        ring_doorbell(engine, link);
    link->has_rung = !slot;
    return slot != NULL;
}

void px_link_read_all(px_engine *engine, px_link *link)
{
    for (uint32_t left = link->in.n_slots; left > 0; left--)
        if (px_engine_broken(engine) || !px_link_read(engine, link))
            break;
}

/* The link of the ring at a position, or NULL if nothing has ever come through it. */
static px_link *link_in_use(px_engine *engine, int index)
{
    const px_in_ring *in_ring = &engine->links->in_rings[index];
    if (in_ring->link || !in_ring->ring)
        return in_ring->link;
    const px_ring_end start = px_ring_end_of(in_ring->ring, 1);
    const px_nodes *nodes = &engine->nodes;
    return px_ring_peek(&start) ? px_link_to(engine, px_node_member(nodes, nodes->mine, index))
                                : NULL;
}

static int n_positions(const px_engine *engine)
{
    return engine->links->n_in_rings > 0 ? px_node_size(&engine->nodes, engine->nodes.mine) : 0;
}

bool px_rings_read_each(px_engine *engine)
{
    bool moved = false;
    for (int index = 0; index < n_positions(engine) && !px_engine_broken(engine); index++) {
        px_link *link = link_in_use(engine, index);
        moved |= link && px_link_read(engine, link);
    }
    return moved;
}

void px_rings_answer_doorbell(px_engine *engine)
{
    uint64_t bits = atomic_exchange_explicit(engine->links->doorbell, 0, memory_order_acquire);
    for (; bits != 0; bits &= bits - 1) {
        for (int index = __builtin_ctzll(bits); index < n_positions(engine);
             index += DOORBELL_BITS) {
            px_link *link = link_in_use(engine, index);
            if (link)
                px_link_read_all(engine, link);
        }
    }
}
