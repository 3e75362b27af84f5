/* Fields: an array's shape travels in its entry, and is checked when a plan runs.
 *
 * Each plane is passed on as a field of its own. The library's planar fields have one value at an
 * index, which would leave out complex numbers, derived types and strided sections. */
#include "binding.h"

#include <limits.h>
#include <stdlib.h>

/* Takes the place of a note, as compiled programs rely on the size of type(pexch_field). */
typedef struct packed_shape {
    unsigned char head; /* the rank, and the bits below; 0 if this is a note */
    /* The components and then the extents, 7 bits to a byte, whose eighth says that more follow. */
    unsigned char digits[sizeof(px_note) - 1];
} packed_shape;

enum { RANK_BITS = 0x0f, IS_SHAPE = 0x10, IS_LOGICAL = 0x20, IS_COMPLEX = 0x40, IS_SOURCE = 0x80 };
enum { MORE = 0x80 };

typedef struct noted_field {
    pexch_field plain;
    union {
        px_note note;
        packed_shape shape;
    };
} noted_field;

/* False if the digits do not fit, which takes many axes and more elements than any memory holds. */
static bool pack_shape(const px_array *array, size_t components, packed_shape *packed)
{
    size_t used = 0;
    for (int axis = -1; axis < array->rank; axis++) {
        size_t number = components;
        if (axis >= 0)
            number = array->dim[axis].extent > 0 ? (size_t)array->dim[axis].extent : 0;
        do {
            if (used == sizeof packed->digits)
                return false;
            packed->digits[used++] = (unsigned char)(number % MORE + (number >= MORE ? MORE : 0));
            number /= MORE;
        } while (number > 0);
    }
    return true;
}

static size_t next_number(const unsigned char **digits)
{
    size_t number = 0;
    for (size_t weight = 1;; weight *= MORE) {
        const size_t digit = *(*digits)++;
        number += digit % MORE * weight;
        if (digit < MORE)
            return number;
    }
}

/* False for a field whose members the caller has set, which is passed on as it is. */
static bool describe(const noted_field *field, px_description *array)
{
    const unsigned char *digits = field->shape.digits;
    if (!field->shape.head)
        return false;
    array->components = next_number(&digits);
    array->shape.rank = field->shape.head & RANK_BITS;
    for (int axis = 0; axis < array->shape.rank; axis++)
        array->shape.extent[axis] = next_number(&digits);
    array->planar = field->plain.flags & PEXCH_FIELD_PLANAR;
    array->strided = field->plain.stride > 0;
    return field->plain.length * array->components == px_shape_size(&array->shape) &&
           field->plain.components % array->components == 0;
}

static const char *field_fault(px_layout found, px_element each, int components, unsigned flags)
{
    const size_t run = flags & PEXCH_FIELD_PLANAR ? 1 : (size_t)components;
    if (found.fault)
        return found.fault;
    if (components < 1 || found.count % (size_t)components != 0)
        return "components must be positive, and divide the size of the array (flags come third)";
    if (found.spacing &&
        (found.run != run || found.spacing < 0 || (size_t)found.spacing % each.value_size != 0))
        return "the array is a section whose indices do not rise by one stride";
    if (flags & PEXCH_FIELD_DEPTH(256))
        return "the axis of a flag is 1 to 6, and a depth is at most 255";
    if (each.traits & PX_LOGICAL && flags & PEXCH_FIELD_ORIENTED)
        return "a logical array cannot be oriented";
    return NULL;
}

/* A section with even spacing needs no copy: that is what a field's stride describes. */
static noted_field field_of(const px_array *data, px_layout found, int together, const int *flags)
{
    const px_element each = px_element_of(data);
    const unsigned bits = flags ? (unsigned)*flags : 0;
    packed_shape shape = {.head = (unsigned char)(data->rank | IS_SHAPE |
                                                  (each.traits & PX_LOGICAL ? IS_LOGICAL : 0) |
                                                  (each.traits & PX_COMPLEX ? IS_COMPLEX : 0))};
    const char *fault = field_fault(found, each, together, bits);
    if (!fault && !pack_shape(data, (size_t)together, &shape))
        fault = "the array has too many dimensions";
    if (fault)
        return (noted_field){.note.fault = fault};
    /* A length of 0 is not checked, but NULL data is. */
    return (noted_field){.plain = {.data = found.count ? data->base_addr : NULL,
                                   .type = each.type,
                                   .flags = bits,
                                   .components = (size_t)together * each.values,
                                   .stride = (size_t)found.spacing / each.value_size,
                                   .length = found.count / (size_t)together},
                         .shape = shape};
}

static const char is_member[] = "a member such as p%y, or an array of an extended type, is not "
                                "contiguous and needs pexch_strided_field";

PX_EXPORT noted_field pexch_fortran_field(const px_array *data, const int *components,
                                          const int *flags)
{
    px_layout found = px_layout_of(data);
    if (found.count > 0 && data->fault && data->rank > 0)
        found.fault = is_member;
    return field_of(data, found, components ? *components : 1, flags);
}

/* bits is the declared size of an element. A pointer to p%y may describe the elements of p. */
PX_EXPORT noted_field pexch_fortran_source(const px_array *data, int bits, const int *components,
                                           const int *flags)
{
    if (data->base_addr &&
        (data->elem_len * CHAR_BIT != (size_t)bits || px_element_of(data).type == PEXCH_BYTE))
        return (noted_field){.note.fault = is_member};
    noted_field field = pexch_fortran_field(data, components, flags);
    if (field.shape.head)
        field.shape.head |= IS_SOURCE;
    return field;
}

/* Only a last extent of 1 or * hides the size of an array. */
static const char *length_fault(const px_array *data, ptrdiff_t count)
{
    ptrdiff_t size = 1;
    if (data->rank == 0)
        return "length needs an array, not one element";
    for (int axis = 0; axis < data->rank; axis++) {
        if (data->base_addr && size > 0 && data->dim[axis].sm != size * (ptrdiff_t)data->elem_len)
            return "length needs a contiguous array";
        size *= data->dim[axis].extent;
    }
    const ptrdiff_t last = data->dim[data->rank - 1].extent;
    const bool hides_size = size != 0 && (last == 1 || last == -1);
    return count > 0 && count > size && !hides_size ? "length is more than the array holds" : NULL;
}

PX_EXPORT noted_field pexch_fortran_sized_field(const px_array *data, int components,
                                                const int *flags, int length)
{
    const ptrdiff_t count = (ptrdiff_t)length * components;
    const char *fault =
        length < 0 ? "length is negative, or no integer below 2**31" : length_fault(data, count);
    if (fault && !data->fault)
        return (noted_field){.note.fault = fault};
    px_array flat = *data;
    flat.rank = 1;
    flat.dim[0].extent = count;
    flat.dim[0].sm = (ptrdiff_t)data->elem_len;
    return pexch_fortran_field(&flat, &components, flags);
}

static const char *pair_fault(const px_array *first, const px_array *second, int length)
{
    const px_view one = px_view_of(first), other = px_view_of(second);
    if (one.fault || other.fault)
        return one.fault ? one.fault : other.fault;
    if (one.count > INT_MAX)
        return "first has too many values";
    if (length < 0)
        return "length is negative";
    if (first->type != second->type || one.elem_size != other.elem_size || one.count != other.count)
        return "first and second differ in type or size";
    if (length > 1 && (uintptr_t)other.data < (uintptr_t)one.data + one.count * one.elem_size)
        return "second must lie after first";
    return NULL;
}

PX_EXPORT noted_field pexch_fortran_strided_field(const px_array *first, const px_array *second,
                                                  int length, const int *flags)
{
    const size_t run = px_layout_of(first).count;
    const uintptr_t distance = (uintptr_t)second->base_addr - (uintptr_t)first->base_addr;
    const px_layout found = {.count = run * (size_t)length,
                             .run = run,
                             .spacing = length > 1 ? (CFI_index_t)distance : 0,
                             .fault = pair_fault(first, second, length)};
    px_array flat = *first;
    flat.rank = 1;
    flat.dim[0].extent = (ptrdiff_t)found.count;
    return field_of(&flat, found, (int)run, flags);
}

bool px_blocks_keep(px_blocks *kept, const pexch_grid *grid, px_view blocks, const int *order)
{
    *kept = (px_blocks){.count = blocks.count};
    if (!blocks.data || blocks.count == 0 || grid->dims < 1 || grid->dims > PEXCH_MAX_DIMS)
        return true; /* none, or the library refuses them */
    kept->list = calloc(blocks.count, sizeof *kept->list);
    for (size_t k = 0; kept->list && k < blocks.count; k++) {
        const pexch_block *block = (const pexch_block *)blocks.data + k;
        kept->list[k].shape.rank = grid->dims;
        for (int place = 0; place < grid->dims; place++) {
            const int axis = order ? order[place] : place;
            const size_t ghosts = (size_t)grid->ghost_low[axis] + (size_t)grid->ghost_high[axis];
            kept->list[k].shape.extent[place] = block->allocated[axis]
                                                    ? (size_t)block->allocated[axis]
                                                    : (size_t)block->extent[axis] + ghosts;
            kept->list[k].is_empty |= block->extent[axis] == 0;
        }
    }
    return kept->list;
}

/* One list of a call, as it is turned into the library's. */
typedef struct field_list {
    px_handle *plan;
    px_side side;
    const char *name;
    bool is_written;
    px_note *common;
    size_t count; /* of the library's fields so far */
} field_list;

static void refuse_shape(field_list *list, size_t position, const px_shape *given,
                         const px_shape *wanted, px_match match)
{
    char shapes[2][128];
    px_shape_print(given, shapes[0], sizeof shapes[0]);
    px_shape_print(wanted, shapes[1], sizeof shapes[1]);
    list->common->fault = px_fault_keep(
        list->plan, "%s(%zu) has the shape %s, and its block's array has %s; %s", list->name,
        position + 1, shapes[0], shapes[1],
        match == PX_AMBIGUOUS ? "give components if the variables come first, or "
                                "PEXCH_FIELD_PLANAR if they come last"
                              : "faces need PEXCH_FIELD_STAGGERED, padding needs the block's "
                                "allocated, and components must count the variables");
}

/* An empty block moves nothing, so any array will do for it. */
static bool read_array(field_list *list, size_t position, const px_description *array,
                       unsigned flags, const px_block *block, px_reading *reading)
{
    *reading = px_read_flat(array);
    if (!block || array->shape.rank < 2)
        return true;
    px_shape wanted = block->shape;
    for (int axis = 0; axis < wanted.rank; axis++)
        wanted.extent[axis] += (flags & PEXCH_FIELD_STAGGERED(axis)) != 0;
    const px_match match = px_read_block(array, &wanted, reading);
    if (match == PX_MATCHES || block->is_empty)
        return true;
    refuse_shape(list, position, &array->shape, &wanted, match);
    return false;
}

static bool add_planes(field_list *list, pexch_field first, size_t planes, size_t step)
{
    px_scratch *scratch = &list->plan->lists[list->side];
    if (!px_make_room(scratch, (list->count + planes) * sizeof first)) {
        list->common->fault = "there is no memory for the list";
        return false;
    }
    for (size_t plane = 0; plane < planes; plane++) {
        pexch_field *field = (pexch_field *)(void *)scratch->data + list->count++;
        *field = first;
        if (first.data)
            field->data = (char *)first.data + plane * step;
    }
    return true;
}

static bool add_field(field_list *list, size_t position, const noted_field *field,
                      const px_block *block)
{
    pexch_field plane = field->plain;
    px_description array;
    px_reading reading;
    const char *fault = field->shape.head ? NULL : field->note.fault;
    if (field->shape.head & IS_SOURCE && list->is_written)
        fault = "this call writes to the array, so it needs pexch_field, not pexch_source";
    if (fault) {
        list->common->fault =
            px_fault_keep(list->plan, "in %s(%zu), %s", list->name, position + 1, fault);
        return false;
    }
    list->common->kind |= (field->shape.head & IS_LOGICAL ? PX_LOGICAL : 0) |
                          (field->shape.head & IS_COMPLEX ? PX_COMPLEX : 0);
    if (!describe(field, &array))
        return add_planes(list, plane, 1, 0);
    if (!read_array(list, position, &array, plane.flags, block, &reading))
        return false;
    plane.flags &= ~PEXCH_FIELD_PLANAR;
    plane.components = plane.components / array.components * reading.together;
    plane.length = reading.length;
    const size_t stride = plane.stride ? plane.stride : plane.components;
    return add_planes(list, plane, reading.planes,
                      reading.length * stride * px_value_size(plane.type));
}

px_list px_fields_of(px_handle *plan, px_side side, const char *name, bool is_written,
                     const CFI_cdesc_t *fields, px_note *common)
{
    static const char uneven[] = "every block needs the same number of fields and variables";
    if (!plan)
        return (px_list){0};
    const px_blocks *blocks = &plan->blocks[side];
    const size_t count = px_list_length(fields), n_blocks = blocks->count ? blocks->count : 1;
    if (count % n_blocks != 0)
        return px_list_refused(1, common, uneven);
    field_list list = {plan, side, name, is_written, common, 0};
    size_t each = 0;
    for (size_t block = 0, position = 0; block < n_blocks; block++) {
        for (size_t k = 0; k < count / n_blocks; k++, position++)
            if (!add_field(&list, position, px_list_entry(fields, position),
                           blocks->list ? &blocks->list[block] : NULL))
                return (px_list){NULL, 1};
        if (block == 0)
            each = list.count;
        if (list.count != (block + 1) * each)
            return px_list_refused(1, common, uneven);
    }
    return (px_list){plan->lists[side].data, each};
}
