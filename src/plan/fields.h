/* The fields of one run, and how they share a message: each field's entries lie together, and the
 * widest types come first, so that every value is aligned without padding. */
#ifndef PX_PLAN_FIELDS_H
#define PX_PLAN_FIELDS_H

#include "plan/plan.h"

enum { PX_ALIGNMENTS = 5 }; /* 1 to 16 bytes */

/* By alignment, the bytes per entry that come before the next such field. */
typedef struct px_offsets {
    size_t next[PX_ALIGNMENTS];
} px_offsets;

typedef struct px_fields {
    const pexch_field *list; /* count for each block */
    size_t count;
    size_t entry_bytes; /* of all together */
    px_offsets offsets;
    uint64_t layout; /* a hash of what neighbours must agree on */
} px_fields;

static inline size_t *px_offset_of(px_offsets *offsets, size_t value_bytes)
{
    return &offsets->next[__builtin_ctzll(value_bytes)];
}

/* Checks list and count, and fills in the rest; or fails the request. */
bool px_fields_check(px_fields *fields, pexch_request *request, const pexch_plan *plan,
                     bool needs_arithmetic);

/* As in: 3 x PEXCH_DOUBLE, 1 x PEXCH_FLOAT oriented */
void px_fields_describe(const px_fields *fields, char *text, size_t capacity);

#endif
