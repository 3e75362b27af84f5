#include "plan/fields.h"

#include <stdio.h>

/* Fails the request, naming the field at this position of the list. */
static PX_COLD PX_PRINTF(4) bool refuse(pexch_request *request, const px_fields *fields,
                                        const pexch_field *field, const char *format, ...)
{
    const size_t position = (size_t)(field - fields->list);
    char cause[PX_SENTENCE_BYTES], block[40] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    if (fields->n_blocks > 1)
        snprintf(block, sizeof block, " of block %zu", position / fields->count);
    px_fail(request, PEXCH_ERR_ARGUMENT, "field %zu%s %s", position % fields->count, block, cause);
    return false;
}

static bool check_kind(pexch_request *request, const px_fields *fields, const pexch_field *field,
                       bool needs_arithmetic)
{
    if (!px_type_valid(field->type))
        return refuse(request, fields, field, "has the unknown type %d", (int)field->type);
    if (field->flags & ~PEXCH_FIELD_ORIENTED)
        return refuse(request, fields, field, "has the unknown flags 0x%x", field->flags);
    if (field->type == PEXCH_BYTE && (needs_arithmetic || field->flags))
        return refuse(request, fields, field, "is of PEXCH_BYTE, which cannot be %s",
                      needs_arithmetic ? "accumulated" : "oriented");
    if (field->components == 0)
        return refuse(request, fields, field, "has 0 components");
    return true;
}

static bool check_array(pexch_request *request, const px_fields *fields, const pexch_field *field,
                        size_t length)
{
    const size_t stride = field->stride ? field->stride : field->components;
    ptrdiff_t bytes;
    if (stride < field->components)
        return refuse(request, fields, field, "has a stride of %zu, less than its %zu components",
                      stride, field->components);
    if (__builtin_mul_overflow(stride, px_type_size(field->type), &bytes) ||
        __builtin_mul_overflow(bytes, length, &bytes))
        return refuse(request, fields, field, "is too large: %zu entries of %zu values", length,
                      stride);
    if (field->length != 0 && field->length < length)
        return refuse(request, fields, field, "has a length of %zu where the plan needs %zu",
                      field->length, length);
    if (!field->data && length > 0)
        return refuse(request, fields, field, "has NULL data");
    return true;
}

static bool check_blocks(pexch_request *request, const px_fields *fields, const pexch_field *first)
{
    for (size_t block = 0; block < fields->n_blocks; block++) {
        const pexch_field *field = first + block * fields->count;
        if (block > 0 && (field->type != first->type || field->flags != first->flags ||
                          field->components != first->components))
            return refuse(request, fields, field,
                          "differs from that of block 0 in type, flags or components");
        if (!check_array(request, fields, field, fields->lengths[block]))
            return false;
    }
    return true;
}

static bool add_field(px_fields *fields, const pexch_field *field)
{
    const size_t value_bytes = px_type_size(field->type), bytes = value_bytes * field->components;
    *px_offset_of(&fields->offsets, value_bytes) += bytes;
    fields->layout =
        px_hash_add(fields->layout, field->components << 4 | field->flags << 3 | field->type);
    return !__builtin_add_overflow(fields->entry_bytes, bytes, &fields->entry_bytes);
}

/* Turns the bytes of each alignment's fields into the offset at which they start. */
static void place_fields(px_fields *fields)
{
    size_t end = fields->entry_bytes;
#pragma GCC unroll 5
    for (int i = 0; i < PX_ALIGNMENTS; i++)
        end = fields->offsets.next[i] = end - fields->offsets.next[i];
}

bool px_fields_check_anew(px_fields *fields, pexch_request *request, pexch_plan *plan,
                          bool needs_arithmetic)
{
    if (!fields->lengths) {
        fields->n_blocks = plan->n_blocks;
        fields->lengths = plan->lengths;
    }
    if (fields->n_blocks == 0)
        fields->count = 0;
    if (!fields->list && fields->count > 0) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "fields is NULL, but n_fields is %zu", fields->count);
        return false;
    }
    const size_t entries = plan->remote[PX_OWNER].entries + plan->remote[PX_GHOST].entries;
    for (size_t i = 0; i < fields->count; i++) {
        const pexch_field *field = &fields->list[i];
        ptrdiff_t bytes;
        if (!check_kind(request, fields, field, needs_arithmetic) ||
            !check_blocks(request, fields, field))
            return false;
        if (!add_field(fields, field) ||
            __builtin_mul_overflow(fields->entry_bytes, entries, &bytes))
            return refuse(request, fields, field, "makes the messages too large");
    }
    place_fields(fields);
    if (fields->count == 1 && fields->n_blocks == 1) {
        const pexch_field *field = fields->list;
        fields->is_plain =
            !field->flags && (field->stride == 0 || field->stride == field->components);
        plan->known_field = *field;
        plan->known_fields = *fields;
    }
    return true;
}

void px_fields_describe(const px_fields *fields, char *text, size_t capacity)
{
    snprintf(text, capacity, "no fields");
    size_t used = 0;
    for (size_t i = 0; i < fields->count && used < capacity; i++) {
        const pexch_field *field = &fields->list[i];
        used += (size_t)snprintf(text + used, capacity - used, "%s%zu x %s%s", i ? ", " : "",
                                 field->components, px_type_name(field->type),
                                 field->flags ? " oriented" : "");
    }
}

void px_fields_keep(px_fields *fields, pexch_request *request)
{
    const size_t count = fields->count * fields->n_blocks;
    pexch_field *copy = count ? px_scratch(request, count, sizeof *copy) : NULL;
    if (copy)
        fields->list = memcpy(copy, fields->list, count * sizeof *copy);
}
