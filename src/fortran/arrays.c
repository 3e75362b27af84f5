/* Reads array descriptors, and makes the entries of lists from them. */
#include "binding.h"

/* Runs of adjacent elements, evenly spaced. */
typedef struct layout {
    size_t count, run;
    CFI_index_t spacing; /* in bytes; 0 for a single run */
    const char *fault;
} layout;

static const char not_contiguous[] = "the array is a section that is not contiguous";

/* gfortran gives this extent to a(n+2:n) too. To take both as empty would drop data unnoticed. */
static bool is_assumed_size(const CFI_cdesc_t *array, int axis)
{
    return axis == array->rank - 1 && array->dim[axis].extent == -1;
}

static layout layout_of(const CFI_cdesc_t *array)
{
    if (!array->base_addr)
        return (layout){0};
    layout found = {.count = 1, .run = 1};
    for (int axis = 0; axis < array->rank; axis++) {
        CFI_dim_t dim = array->dim[axis];
        if (is_assumed_size(array, axis))
            return (layout){.fault = "the array has assumed size, or ends at its start minus 2"};
        if (dim.extent <= 0)
            return (layout){0};
        if (dim.extent == 1)
            continue;
        if (!found.spacing && dim.sm == (CFI_index_t)(found.run * array->elem_len))
            found.run *= (size_t)dim.extent;
        else if (!found.spacing)
            found.spacing = dim.sm;
        else if (dim.sm != found.spacing * (CFI_index_t)(found.count / found.run))
            found.fault = not_contiguous;
        found.count *= (size_t)dim.extent;
    }
    return found;
}

px_view px_view_refused(px_view view, const char *fault)
{
    return (px_view){NULL, view.count ? view.count : 1, view.elem_size, fault};
}

px_view px_view_of(const CFI_cdesc_t *array)
{
    if (!array)
        return (px_view){0};
    layout found = layout_of(array);
    px_view view = {array->base_addr, found.count, array->elem_len, NULL};
    if (array->type == CFI_type_char) {
        view.count *= view.elem_size;
        view.elem_size = 1;
    }
    if (found.spacing)
        return px_view_refused(view, not_contiguous);
    return found.fault ? px_view_refused(view, found.fault) : view;
}

/* gfortran 12 leaves p(:)%y unpacked and points at the first member, so one entry is wrong too. */
px_view px_view_of_packed(const CFI_cdesc_t *list)
{
    px_view view = px_view_of(list);
    if (view.count > 0 && list->dim[0].sm != (CFI_index_t)list->elem_len)
        return px_view_refused(view, not_contiguous);
    return view;
}

/* An element is so many values of a type: two for a complex number, bytes for what is no number. */
typedef struct element {
    pexch_type type;
    size_t values;
} element;

static element element_of(const CFI_cdesc_t *array)
{
    static const struct {
        CFI_type_t fortran;
        element element;
    } known[] = {{CFI_type_int32_t, {PEXCH_INT32, 1}},
                 {CFI_type_int64_t, {PEXCH_INT64, 1}},
                 {CFI_type_float, {PEXCH_FLOAT, 1}},
                 {CFI_type_double, {PEXCH_DOUBLE, 1}},
                 {CFI_type_long_double, {PEXCH_LONG_DOUBLE, 1}},
                 {CFI_type_float_Complex, {PEXCH_FLOAT, 2}},
                 {CFI_type_double_Complex, {PEXCH_DOUBLE, 2}},
                 {CFI_type_long_double_Complex, {PEXCH_LONG_DOUBLE, 2}}};
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (array->type == known[k].fortran)
            return known[k].element;
    return (element){PEXCH_BYTE, array->elem_len};
}

px_operands px_operands_of(const CFI_cdesc_t *in, const CFI_cdesc_t *out)
{
    const CFI_cdesc_t *source = in ? in : out;
    if (!source)
        return (px_operands){.array.count = 1, .type = PEXCH_DOUBLE, .fault = "no array was given"};
    px_view from = px_view_of(source);
    px_view to = px_view_of(out);
    if (out && out->type != source->type)
        to = px_view_refused(to, "in and out differ in type");
    else if (out && to.count < from.count)
        to = px_view_refused(to, "out is shorter than in");
    element each = element_of(source);
    const char *fault = from.fault ? from.fault : to.fault;
    if (each.type == PEXCH_BYTE)
        fault = "the array is not real, complex, or integer of 32 or 64 bits";
    return (px_operands){{from.data, to.data, from.count * each.values}, each.type, fault};
}

PX_EXPORT px_message pexch_fortran_message(int rank, const CFI_cdesc_t *data)
{
    px_view view = px_view_of(data);
    return (px_message){{rank, view.data, view.count}, {view.elem_size, view.fault}};
}

typedef struct noted_slot {
    pexch_slot plain;
    px_note note;
} noted_slot;

PX_EXPORT noted_slot pexch_fortran_slot(int rank, const CFI_cdesc_t *data)
{
    px_view view = px_view_of(data);
    return (noted_slot){{rank, view.data, view.count}, {view.elem_size, view.fault}};
}

typedef struct noted_array {
    pexch_array plain;
    px_note note;
} noted_array;

PX_EXPORT noted_array pexch_fortran_array(const CFI_cdesc_t *in, const CFI_cdesc_t *out)
{
    px_operands operands = px_operands_of(in, out ? out : in);
    return (noted_array){operands.array, {(size_t)operands.type + 1, operands.fault}};
}

typedef struct noted_index_list {
    pexch_index_list plain;
    px_note note;
} noted_index_list;

PX_EXPORT noted_index_list pexch_fortran_index_list(int rank, const CFI_cdesc_t *indices,
                                                    const CFI_cdesc_t *flips)
{
    px_view list = px_view_of(indices);
    px_view signs = px_view_of(flips);
    if (signs.fault)
        list = px_view_refused(list, signs.fault);
    else if (flips && signs.count != list.count)
        list = px_view_refused(list, "flips and indices differ in size");
    return (noted_index_list){{rank, list.data, signs.data, list.count}, {0, list.fault}};
}

typedef struct noted_field {
    pexch_field plain;
    px_note note;
} noted_field;

static const char *field_fault(layout found, int components, size_t value_size)
{
    if (found.fault)
        return found.fault;
    if (components < 1 || found.count % (size_t)components != 0)
        return "components must be positive, and divide the size of the array";
    if (found.spacing && (found.run != (size_t)components || found.spacing < 0 ||
                          (size_t)found.spacing % value_size != 0))
        return "the array is a section whose indices do not rise by one stride";
    return NULL;
}

/* A section with even spacing needs no copy: that is what a field's stride describes. */
PX_EXPORT noted_field pexch_fortran_field(const CFI_cdesc_t *data, const int *components,
                                          const int *flags)
{
    layout found = layout_of(data);
    element each = element_of(data);
    size_t value_size = each.type == PEXCH_BYTE ? 1 : data->elem_len / each.values;
    int together = components ? *components : 1;
    const char *fault = field_fault(found, together, value_size);
    if (fault) /* no components, which is refused even where the plan moves nothing */
        return (noted_field){.note.fault = fault};
    /* A length of 0 is not checked, but NULL data is. */
    return (noted_field){.plain = {.data = found.count ? data->base_addr : NULL,
                                   .type = each.type,
                                   .flags = flags ? (unsigned)*flags : 0,
                                   .components = (size_t)together * each.values,
                                   .stride = (size_t)found.spacing / value_size,
                                   .length = found.count / (size_t)together}};
}
