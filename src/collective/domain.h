/* A domain is a set of ranks that read each other's buffers in place: a node, or with shared
 * memory switched off, a single rank. */
#ifndef PX_COLLECTIVE_DOMAIN_H
#define PX_COLLECTIVE_DOMAIN_H

#include "collective/collective.h"

static inline bool px_domains_are_ranks(const px_engine *engine)
{
    return engine->settings.shm == PX_SHM_OFF;
}

static inline int px_domain_count(const px_engine *engine)
{
    return px_domains_are_ranks(engine) ? engine->size : engine->nodes.count;
}

static inline int px_domain_of(const px_engine *engine, int rank)
{
    return px_domains_are_ranks(engine) ? rank : engine->nodes.node_of[rank];
}

static inline int px_domain_size(const px_engine *engine, int domain)
{
    return px_domains_are_ranks(engine) ? 1 : px_node_size(&engine->nodes, domain);
}

static inline int px_domain_member(const px_engine *engine, int domain, int index)
{
    return px_domains_are_ranks(engine) ? domain : px_node_member(&engine->nodes, domain, index);
}

/* A buffer for this rank's domain to read. If NULL, the request has failed. */
px_buffer *px_domain_buffer(pexch_request *request, size_t bytes);

/* Sends the buffer to the domain's other ranks, having filled it from source unless that is NULL.
 */
void px_domain_share(pexch_request *request, px_buffer *buffer, const void *source);

#endif
