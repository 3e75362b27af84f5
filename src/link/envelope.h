/* What precedes every message, on every link. */
#ifndef PX_LINK_ENVELOPE_H
#define PX_LINK_ENVELOPE_H

#include <stdint.h>

/* Where the payload is, which decides the body that follows the envelope. */
typedef enum px_form {
    PX_FORM_EAGER,      /* the body is the payload */
    PX_FORM_SHARED,     /* in the sender's shared memory; the body is a px_location */
    PX_FORM_RENDEZVOUS, /* follows over MPI; the body is the chunks' tag */
    PX_FORM_FAILURE,    /* the sender failed; the body is the start of its px_error */
    /* These two are meant for no request. */
    PX_FORM_CREDIT, /* bytes is the amount; see transfer/pace.h */
    PX_FORM_ABANDON /* the sender's context is broken; the body is as for a failure */
} px_form;

typedef struct px_envelope {
    uint64_t key;
    uint64_t bytes;
    uint32_t elem_size; /* 0 for the protocol's own data; at most UINT32_MAX, more than any chunk */
    uint32_t signature;
    uint32_t checksum; /* of the payload, under PEXCH_CHECK */
    uint16_t flags;
    uint16_t form;
} px_envelope;

/* A px_block_id, and the offset of the data in that block. */
typedef struct px_location {
    uint64_t block, data;
    uint64_t size_class; /* of the block if the receiver alone has it; else 0 */
} px_location;

#endif
