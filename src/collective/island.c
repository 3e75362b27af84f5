#include "collective/island.h"

#include <string.h>

px_buffer *px_island_buffer(pexch_request *request, size_t bytes)
{
    const px_engine *engine = request->engine;
    const int island = px_island_of(engine, engine->rank);
    int reader = px_island_member(engine, island, 0);
    if (reader == engine->rank)
        reader = px_island_member(engine, island, px_island_size(engine, island) - 1);
    return px_buffer_for(request, reader, bytes);
}

void px_island_share(pexch_request *request, px_buffer *buffer, const void *source)
{
    const px_engine *engine = request->engine;
    const int island = px_island_of(engine, engine->rank);
    const bool fills = source && !px_failed(request);
    /* If shared memory had no room, MPI can read the source while this rank makes its own copy. */
    const bool sends_source = fills && !px_is_shared(buffer);

    if (fills && !sends_source)
        memcpy(buffer->data, source, buffer->bytes);
    for (int i = 0; i < px_island_size(engine, island); i++) {
        const int member = px_island_member(engine, island, i);
        if (member == engine->rank)
            continue;
        if (sends_source)
            px_pass(request, member, source, 0, buffer->bytes);
        else
            px_pass_buffer(request, member, buffer);
    }
    if (sends_source)
        memcpy(buffer->data, source, buffer->bytes);
}
