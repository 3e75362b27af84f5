/* What precedes every message, on every link. */
#ifndef PX_BASE_ENVELOPE_H
#define PX_BASE_ENVELOPE_H

#include <stdint.h>

/* Where the payload is, which decides the body that follows the envelope. */
typedef enum px_form {
    PX_FORM_EAGER,   /* the body is the payload */
    PX_FORM_SHARED,  /* in a block of shared memory; the body is a px_location */
    PX_FORM_FAILURE, /* the sender failed; the body is the start of its px_error */
    /* These two announce a rendezvous. */
    PX_FORM_CHUNKED, /* MPI moves it; the body is the chunks' tag */
    PX_FORM_PULLED,  /* the receiver asks for it in fragments */
    /* These are for no receive. */
    PX_FORM_PULL,    /* asks for fragments; bytes is their number */
    PX_FORM_CREDIT,  /* bytes is the amount */
    PX_FORM_BLOCKED, /* the sender has long waited for this rank; the body is a px_blockage */
    PX_FORM_ABANDON  /* the sender's context is broken; the body is as for a failure */
} px_form;

enum { PX_FLAG_BITS = 12 };

typedef struct px_envelope {
    uint64_t bytes; /* first; see the short header in wire.c */
    uint64_t key;
    union {
        struct {
            uint32_t elem_size; /* 0 for the protocol's own data; capped at UINT32_MAX */
            uint32_t signature;
        };
        uint64_t fragment_number;
    };
    /* The link's own. Over MPI: how many envelopes the sender had sent this rank before. In a ring:
     * how many it has read from this rank. */
    uint32_t sequence;
    uint16_t checksum;       /* of the payload, under PEXCH_CHECK */
    uint16_t form_and_flags; /* the px_form, above the sender's flags */
} px_envelope;

static inline px_form px_form_of(const px_envelope *envelope)
{
    return (px_form)(envelope->form_and_flags >> PX_FLAG_BITS);
}

static inline uint16_t px_flags_of(const px_envelope *envelope)
{
    return envelope->form_and_flags & ((1U << PX_FLAG_BITS) - 1);
}

static inline void px_set_form(px_envelope *envelope, px_form form)
{
    envelope->form_and_flags = (uint16_t)((unsigned)form << PX_FLAG_BITS | px_flags_of(envelope));
}

typedef struct px_location {
    uint64_t block, data;
    uint64_t size_class; /* of the block if the receiver alone has it; else 0 */
} px_location;

#endif
