/* What precedes every message, on every link. */
#ifndef PX_LINK_ENVELOPE_H
#define PX_LINK_ENVELOPE_H

#include <stdint.h>

/* Where the payload is, which decides the body that follows the envelope. */
typedef enum px_form {
    PX_FORM_INLINE,  /* the body is the payload */
    PX_FORM_SHARED,  /* in the sender's shared memory; the body is its offset */
    PX_FORM_CHUNKED, /* follows over MPI; the body is the chunks' tag */
    PX_FORM_SIZE,    /* there is none, and no body: only the size is wanted */
    PX_FORM_FAILURE  /* the sender failed; the body is its px_error */
} px_form;

typedef struct px_envelope {
    uint64_t key;
    uint64_t bytes;
    uint32_t elem_size; /* at most UINT32_MAX, which is more than any chunk */
    uint32_t signature;
    uint32_t checksum; /* of the payload, under PEXCH_CHECK */
    uint16_t consumed; /* of what the addressee has sent this way; see transfer/pace.h */
    uint8_t facts;
    uint8_t form;
} px_envelope;

#endif
