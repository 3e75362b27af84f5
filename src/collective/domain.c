#include "collective/domain.h"

#include <string.h>

px_buffer *px_domain_buffer(pexch_request *request, size_t bytes)
{
    const px_engine *engine = request->engine;
    const int domain = px_domain_of(engine, engine->rank);
    int reader = px_domain_member(engine, domain, 0);
    if (reader == engine->rank)
        reader = px_domain_member(engine, domain, px_domain_size(engine, domain) - 1);
    return px_buffer_for(request, reader, bytes);
}

void px_domain_share(pexch_request *request, px_buffer *buffer, const void *source)
{
    const px_engine *engine = request->engine;
    const int domain = px_domain_of(engine, engine->rank);
    const bool fills = source && !px_failed(request);
    /* If shared memory had no room, MPI can read the source while this rank makes its own copy. */
    const bool sends_source = fills && !px_is_shared(buffer);

    if (fills && !sends_source)
        memcpy(buffer->data, source, buffer->bytes);
    for (int i = 0; i < px_domain_size(engine, domain); i++) {
        const int member = px_domain_member(engine, domain, i);
        if (member == engine->rank)
            continue;
        if (sends_source)
            px_send_part(request, member, source, 0, buffer->bytes);
        else
            px_send_buffer(request, member, buffer);
    }
    if (sends_source)
        memcpy(buffer->data, source, buffer->bytes);
}
