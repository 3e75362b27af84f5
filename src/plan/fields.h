/* The fields of one run, and how they share a message: each field's entries lie together, and the
 * widest types come first, so that every value is aligned without padding. */
#ifndef PX_PLAN_FIELDS_H
#define PX_PLAN_FIELDS_H

#include "plan/plan.h"

static inline size_t *px_offset_of(px_offsets *offsets, size_t value_bytes)
{
    return &offsets->next[__builtin_ctzll(value_bytes)];
}

bool px_fields_check_anew(px_fields *fields, pexch_request *request, pexch_plan *plan,
                          const pexch_op *op);

/* Checks list and count, and fills in the rest; or fails the request. op is valid, or NULL for a
 * run that only copies. A planar field becomes one field for each of its planes, which changes list
 * and count. Most runs have one field that differs from that of the run before only in its data. */
PX_INLINE bool px_fields_check(px_fields *fields, pexch_request *request, pexch_plan *plan,
                               const pexch_op *op)
{
    const pexch_field *field = fields->list, *known = &plan->known_field;
    /* Without blocks the list has no entry to read, and no field is ever known. */
    if (fields->count != 1 || known->components == 0 || !field || !field->data ||
        field->type != known->type || field->flags != known->flags ||
        field->components != known->components || field->stride != known->stride ||
        field->length != known->length || (op && !px_operator_of(field->type, *op)))
        return px_fields_check_anew(fields, request, plan, op);
    *fields = plan->known_fields;
    fields->list = field;
    return true;
}

/* The caller's list may be gone by the time a nonblocking run completes, so this copies it. */
void px_fields_keep(px_fields *fields, pexch_request *request);

PX_INLINE px_view px_view_of(const pexch_field *array, size_t value_bytes)
{
    return (px_view){array->data,
                     (array->stride ? array->stride : array->components) * value_bytes};
}

/* As in: 3 x PEXCH_DOUBLE, 1 x PEXCH_FLOAT oriented */
void px_fields_describe(const px_fields *fields, char *text, size_t capacity);

#endif
