#include "plan/fields.h"

#include "plan/grid/halos.h"

#include <stdio.h>

/* Each plane takes a place in the run's list of fields. */
enum { MOST_PLANES = 1 << 20 };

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
                       const pexch_op *op)
{
    if (!field->type)
        return refuse(request, fields, field, "has no type: set it, as to PEXCH_DOUBLE");
    if (!px_type_valid(field->type))
        return refuse(request, fields, field, "has the unknown type %d", (int)field->type);
    if (field->flags & ~(PEXCH_FIELD_ORIENTED | PEXCH_FIELD_PLANAR | PX_HALO_FLAGS))
        return refuse(request, fields, field, "has the unknown flags 0x%x", field->flags);
    if (op && !px_operator_of(field->type, *op))
        return refuse(request, fields, field, "is of %s, which cannot be accumulated with %s",
                      px_type_name(field->type), px_op_name(*op));
    if (field->flags & PEXCH_FIELD_ORIENTED && !px_op_takes(PEXCH_SUM, field->type))
        return refuse(request, fields, field, "is of %s, which cannot be oriented",
                      px_type_name(field->type));
    if (field->components == 0)
        return refuse(request, fields, field, "has 0 components");
    if (field->flags & PEXCH_FIELD_PLANAR && field->components > MOST_PLANES)
        return refuse(request, fields, field, "has %zu planes, more than %d", field->components,
                      MOST_PLANES);
    return true;
}

/* For a staggered or shallow field. If NULL, the request has failed. */
static const px_grid_halo *check_halo(pexch_request *request, const px_fields *fields,
                                      const pexch_field *field, pexch_plan *plan,
                                      const pexch_op *op)
{
    const px_grid_halos *halos = px_grid_halos_of(plan);
    const unsigned staggered = field->flags & PX_STAGGERED_FLAGS;
    if (!halos) {
        refuse(request, fields, field, "has %s, which needs a plan from pexch_plan_create_grid",
               staggered ? "PEXCH_FIELD_STAGGERED" : "PEXCH_FIELD_DEPTH");
    } else if (staggered >= PEXCH_FIELD_STAGGERED(halos->grid.dims)) {
        refuse(request, fields, field, "is staggered on axis %d, but the grid's last axis is %d",
               __builtin_clz(PEXCH_FIELD_STAGGERED(0)) - __builtin_clz(staggered),
               halos->grid.dims - 1);
    } else if (staggered && op) {
        refuse(request, fields, field,
               "is staggered, so a face between blocks has no single owner to accumulate into; "
               "combine such faces with a plan from pexch_plan_create_shared");
    } else {
        const px_grid_halo *halo = px_grid_halo_find(plan, field->flags);
        return halo ? halo : px_grid_halo_derive(plan, field->flags, request);
    }
    return NULL;
}

/* The values from one plane of a planar field to the next. */
static size_t plane_stride(const px_fields *fields, const pexch_field *field,
                           const pexch_plan *plan, size_t block)
{
    if (field->stride)
        return field->stride;
    if (px_grid_halos_of(plan))
        return px_grid_array_size(px_grid_halos_of(plan), block, field->flags);
    return plan->is_grid ? fields->lengths[block] : field->length;
}

static bool check_planes(pexch_request *request, const px_fields *fields, const pexch_field *field,
                         size_t stride, size_t length)
{
    ptrdiff_t bytes;
    if (field->components > 1 && stride == 0 && length > 0)
        return refuse(request, fields, field,
                      "is planar, and needs a stride or a length to find its planes");
    if (field->components > 1 && field->stride && stride < length)
        return refuse(request, fields, field,
                      "has planes with a stride of %zu where the plan needs %zu", stride, length);
    if (field->components > 1 && !field->stride && field->length && field->length < stride)
        return refuse(request, fields, field,
                      "has a length of %zu and no stride, but its block's array has %zu entries",
                      field->length, stride);
    if (__builtin_mul_overflow(stride > length ? stride : length,
                               field->components * px_type_size(field->type), &bytes))
        return refuse(request, fields, field, "is too large: %zu planes with a stride of %zu",
                      field->components, stride);
    return true;
}

static bool check_entries(pexch_request *request, const px_fields *fields, const pexch_field *field,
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
    return true;
}

static bool check_blocks(pexch_request *request, const px_fields *fields, const pexch_field *first,
                         const pexch_plan *plan, const size_t *lengths)
{
    for (size_t block = 0; block < fields->n_blocks; block++) {
        const pexch_field *field = first + block * fields->count;
        const size_t length = lengths[block];
        if (block > 0 && (field->type != first->type || field->flags != first->flags ||
                          field->components != first->components))
            return refuse(request, fields, field,
                          "differs from that of block 0 in type, flags or components");
        if (field->flags & PEXCH_FIELD_PLANAR
                ? !check_planes(request, fields, field, plane_stride(fields, field, plan, block),
                                length)
                : !check_entries(request, fields, field, length))
            return false;
        if (field->length != 0 && field->length < length)
            return refuse(request, fields, field, "has a length of %zu where the plan needs %zu",
                          field->length, length);
        if (!field->data && length > 0)
            return refuse(request, fields, field, "has NULL data");
    }
    return true;
}

/* total is the bytes of all messages so far. False if a sum overflows. */
static bool add_field(px_fields *fields, const pexch_field *field, const px_moves *remote,
                      ptrdiff_t *total)
{
    const size_t value_bytes = px_type_size(field->type), bytes = value_bytes * field->components;
    *px_offset_of(&fields->offsets, value_bytes) += bytes;
    fields->value_sizes |= (uint8_t)value_bytes;
    fields->layout = px_hash_add(px_hash_add(fields->layout, field->components),
                                 (uint64_t)field->flags << 8 | field->type);
    ptrdiff_t added;
    return !__builtin_add_overflow(fields->entry_bytes, bytes, &fields->entry_bytes) &&
           !__builtin_mul_overflow(bytes, remote[PX_OWNER].entries + remote[PX_GHOST].entries,
                                   &added) &&
           !__builtin_add_overflow(*total, added, total);
}

/* Turns the bytes of each alignment's fields into the offset at which they start. */
static void place_fields(px_fields *fields)
{
    size_t end = fields->entry_bytes;
#pragma GCC unroll 5
    for (int i = 0; i < PX_ALIGNMENTS; i++)
        end = fields->offsets.next[i] = end - fields->offsets.next[i];
}

static size_t planes_of(const pexch_field *field)
{
    return field->flags & PEXCH_FIELD_PLANAR ? field->components : 1;
}

/* Makes each plane a field of one component, so that no run needs to know of planes. */
static bool separate_planes(px_fields *fields, pexch_request *request, const pexch_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i++)
        count += planes_of(&fields->list[i]);
    pexch_field *list = px_scratch(request, count, fields->n_blocks * sizeof *list), *next = list;
    if (!list) {
        px_fail(request, PEXCH_ERR_MEMORY, "no memory to list %zu planes", count);
        return false;
    }
    for (size_t i = 0; i < fields->count * fields->n_blocks; i++) {
        pexch_field field = fields->list[i];
        const size_t n_planes = planes_of(&field);
        size_t step = 0;
        if (field.flags & PEXCH_FIELD_PLANAR) {
            step = plane_stride(fields, &field, plan, i / fields->count) * px_type_size(field.type);
            field.components = field.stride = 1;
        }
        for (size_t plane = 0; plane < n_planes; plane++, next++) {
            *next = field;
            if (field.data)
                next->data = (unsigned char *)field.data + plane * step;
        }
    }
    fields->list = list;
    fields->count = count;
    return true;
}

bool px_fields_check_anew(px_fields *fields, pexch_request *request, pexch_plan *plan,
                          const pexch_op *op)
{
    const bool of_all_blocks = !fields->lengths;
    if (of_all_blocks) {
        fields->n_blocks = plan->n_blocks;
        fields->lengths = plan->lengths;
    }
    if (fields->n_blocks == 0)
        fields->count = 0;
    if (!fields->list && fields->count > 0) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "fields is NULL, but n_fields is %zu", fields->count);
        return false;
    }
    ptrdiff_t total = 0;
    unsigned flags = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const pexch_field *field = &fields->list[i];
        const px_grid_halo *halo = NULL;
        if (!check_kind(request, fields, field, op) ||
            (field->flags & PX_HALO_FLAGS &&
             !(halo = check_halo(request, fields, field, plan, op))) ||
            !check_blocks(request, fields, field, plan, halo ? halo->lengths : fields->lengths))
            return false;
        if (!add_field(fields, field, halo ? halo->remote : plan->remote, &total))
            return refuse(request, fields, field, "makes the messages too large");
        flags |= field->flags;
    }
    place_fields(fields);
    fields->has_grid_halos = flags & PX_HALO_FLAGS;
    if (flags & PEXCH_FIELD_PLANAR)
        return separate_planes(fields, request, plan);
    if (fields->count == 1 && fields->n_blocks == 1 && !fields->has_grid_halos) {
        const pexch_field *field = fields->list;
        fields->is_plain = !flags && (field->stride == 0 || field->stride == field->components);
        if (of_all_blocks) {
            plan->known_field = *field;
            plan->known_fields = *fields;
        }
    }
    return true;
}

static void describe_flags(unsigned flags, char *text, size_t capacity)
{
    int used = snprintf(text, capacity, "%s%s", flags & PEXCH_FIELD_ORIENTED ? " oriented" : "",
                        flags & PEXCH_FIELD_PLANAR ? " planar" : "");
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++)
        if (px_is_staggered(flags, axis))
            used += snprintf(text + used, capacity - (size_t)used, " staggered(%d)", axis);
    if (px_depth_of(flags))
        snprintf(text + used, capacity - (size_t)used, " depth(%d)", px_depth_of(flags));
}

void px_fields_describe(const px_fields *fields, char *text, size_t capacity)
{
    snprintf(text, capacity, "no fields");
    size_t used = 0;
    for (size_t i = 0; i < fields->count && used < capacity;) {
        const pexch_field *field = &fields->list[i++];
        size_t components = field->components;
        /* Planes are joined again, as the caller gave them. */
        for (; field->flags & PEXCH_FIELD_PLANAR && i < fields->count &&
               fields->list[i].flags == field->flags && fields->list[i].type == field->type;
             i++)
            components++;
        char flags[sizeof " oriented planar depth(255)" + PEXCH_MAX_DIMS * sizeof " staggered(0)"];
        describe_flags(field->flags, flags, sizeof flags);
        used += (size_t)snprintf(text + used, capacity - used, "%s%zu x %s%s", used ? ", " : "",
                                 components, px_type_name(field->type), flags);
    }
}

void px_fields_keep(px_fields *fields, pexch_request *request)
{
    const size_t count = fields->count * fields->n_blocks;
    pexch_field *copy = count ? px_scratch(request, count, sizeof *copy) : NULL;
    if (copy)
        fields->list = memcpy(copy, fields->list, count * sizeof *copy);
}
