#include "link/parcel.h"

#include "link/links.h"

static bool reads_my_memory(px_engine *engine, int rank)
{
    if (!engine->links->segment.mapping || rank < 0 || rank >= engine->size)
        return false;
    const px_peer *peer = px_peer_of(engine, rank);
    return peer && peer->ring.ring;
}

px_parcel *px_parcel_new(px_engine *engine, int rank, size_t bytes)
{
    /* What fits a ring's slot is quicker there, even though it is copied. */
    px_parcel *shared = bytes > PX_SLOT_BODY_BYTES && reads_my_memory(engine, rank)
                            ? px_shared_new(engine, bytes)
                            : NULL;
    return shared ? shared : px_parcel_new_private(engine, bytes);
}

px_parcel *px_parcel_slice(px_engine *engine, px_parcel *whole, int rank, const void *data,
                           size_t bytes)
{
    px_parcel *slice = px_parcel_new_vital(engine, 0);
    if (!slice)
        return NULL;
    slice->data = (unsigned char *)data;
    slice->bytes = bytes;
    slice->rank = rank;
    if (whole)
        slice->whole = px_parcel_retain(whole->whole ? whole->whole : whole);
    return slice;
}

size_t px_parcel_capacity(const px_parcel *parcel)
{
    if (parcel->block || parcel->returns)
        return parcel->size_class ? (size_t)1 << parcel->size_class : parcel->bytes;
    return parcel->data == parcel->body ? px_pool_capacity(parcel) - sizeof *parcel : parcel->bytes;
}
