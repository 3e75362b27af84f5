#include "collective/pipeline.h"

/* Large enough to hide a network's latency. */
enum { SEGMENT_BYTES = 512 * 1024 };

/* With this few domains nothing is forwarded, so segments would gain nothing. */
enum { MOST_DIRECT_DOMAINS = 3 };

px_pipeline *px_pipeline_new(pexch_request *request)
{
    px_pipeline *pipeline = px_scratch(request, 1, sizeof *pipeline);
    if (!pipeline)
        return NULL;
    const bool direct = px_domain_count(request->engine) <= MOST_DIRECT_DOMAINS;
    pipeline->segment_bytes = direct ? SIZE_MAX : SEGMENT_BYTES;
    pipeline->filled = 0;
    pipeline->n_inlets = pipeline->n_outlets = 0;
    return pipeline;
}

static size_t next_segment(const px_pipeline *pipeline, const px_leg *leg)
{
    return leg->start < leg->end ? px_smaller(leg->end - leg->start, pipeline->segment_bytes) : 0;
}

void px_pipeline_feed(pexch_request *request, px_pipeline *pipeline, const void *source,
                      size_t bytes)
{
    /* The outlets take turns, so that none waits for all of another's data. */
    for (bool sent = true; sent;) {
        sent = false;
        for (int i = 0; i < pipeline->n_outlets; i++) {
            px_leg *outlet = &pipeline->outlets[i];
            const size_t segment = next_segment(pipeline, outlet);
            if (segment == 0 || outlet->start + segment > bytes)
                continue;
            px_send_part(request, outlet->rank, source, outlet->start, segment);
            outlet->start += segment;
            sent = true;
        }
    }
}

bool px_pipeline_advance(pexch_request *request, px_pipeline *pipeline, px_buffer *buffer)
{
    unsigned char *data = buffer ? buffer->data : NULL;
    px_pipeline_feed(request, pipeline, data, pipeline->filled);
    for (int i = 0; i < pipeline->n_inlets; i++) {
        px_leg *inlet = &pipeline->inlets[i];
        const size_t segment = next_segment(pipeline, inlet);
        if (segment == 0)
            continue;
        px_receive_part(request, inlet->rank, data, inlet->start, segment);
        inlet->start += segment;
        pipeline->filled = inlet->start;
        return true;
    }
    return false;
}
