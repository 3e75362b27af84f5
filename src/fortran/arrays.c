/* Reads array descriptors, and makes the entries of lists from them. */
#include "binding.h"

static const char not_contiguous[] = "the array is a section that is not contiguous";

PX_EXPORT void pexch_fortran_describe(const CFI_cdesc_t *data, px_array *array)
{
    array->is_given = true;
    array->type = data->type;
    array->rank = data->base_addr ? data->rank : 1;
    array->dim[0].extent = 0;
    array->base_addr = data->base_addr;
    array->elem_len = data->elem_len;
    array->fault = NULL;
    for (int axis = 0; data->base_addr && axis < array->rank; axis++) {
        array->dim[axis].extent = data->dim[axis].extent;
        array->dim[axis].sm = data->dim[axis].sm;
    }
}

/* gfortran gives this extent to a(n+2:n) too. To take both as empty would drop data unnoticed. */
static bool is_assumed_size(const px_array *array, int axis)
{
    return axis == array->rank - 1 && array->dim[axis].extent == -1;
}

px_layout px_layout_of(const px_array *array)
{
    if (!array->base_addr)
        return (px_layout){0};
    px_layout found = {.count = 1, .run = 1, .fault = array->fault};
    for (int axis = 0; axis < array->rank; axis++) {
        const ptrdiff_t extent = array->dim[axis].extent, sm = array->dim[axis].sm;
        if (is_assumed_size(array, axis))
            return (px_layout){.fault = "the array has assumed size, or ends at its start minus 2"};
        if (extent <= 0)
            return (px_layout){0};
        if (extent == 1)
            continue;
        if (!found.spacing && sm == (CFI_index_t)(found.run * array->elem_len))
            found.run *= (size_t)extent;
        else if (!found.spacing)
            found.spacing = sm;
        else if (sm != found.spacing * (CFI_index_t)(found.count / found.run))
            found.fault = not_contiguous;
        found.count *= (size_t)extent;
    }
    return found;
}

px_view px_view_refused(px_view view, const char *fault)
{
    return (px_view){NULL, view.count ? view.count : 1, view.elem_size, fault};
}

px_view px_view_of(const px_array *array)
{
    if (!array->is_given)
        return (px_view){0};
    px_layout found = px_layout_of(array);
    px_view view = {array->base_addr, found.count, array->elem_len, NULL};
    if (array->type == CFI_type_char) {
        view.count *= view.elem_size;
        view.elem_size = 1;
    }
    if (found.fault)
        return px_view_refused(view, found.fault);
    return found.spacing ? px_view_refused(view, not_contiguous) : view;
}

px_view px_view_of_list(const CFI_cdesc_t *list)
{
    px_array array;
    if (!list)
        return (px_view){0};
    pexch_fortran_describe(list, &array);
    return px_view_of(&array);
}

/* gfortran leaves p%y unpacked and points at the first member, so one entry is wrong too. */
px_view px_view_of_packed(const CFI_cdesc_t *data)
{
    const px_view view = px_view_of_list(data);
    if (view.count > 0 && data->rank > 0 && data->dim[0].sm != (CFI_index_t)data->elem_len)
        return px_view_refused(view, not_contiguous);
    return view;
}

size_t px_value_size(pexch_type type)
{
    switch (type) {
    case PEXCH_INT32:
    case PEXCH_FLOAT:
        return sizeof(int32_t);
    case PEXCH_INT64:
    case PEXCH_UINT64:
    case PEXCH_DOUBLE:
        return sizeof(int64_t);
    case PEXCH_LONG_DOUBLE:
        return sizeof(long double);
    default:
        return 1;
    }
}

px_element px_element_of(const px_array *array)
{
    static const struct {
        CFI_type_t fortran;
        pexch_type type;
        size_t traits;
    } known[] = {{CFI_type_int32_t, PEXCH_INT32, 0},
                 {CFI_type_int64_t, PEXCH_INT64, 0},
                 {CFI_type_float, PEXCH_FLOAT, 0},
                 {CFI_type_double, PEXCH_DOUBLE, 0},
                 {CFI_type_long_double, PEXCH_LONG_DOUBLE, 0},
                 {CFI_type_float_Complex, PEXCH_FLOAT, PX_COMPLEX},
                 {CFI_type_double_Complex, PEXCH_DOUBLE, PX_COMPLEX},
                 {CFI_type_long_double_Complex, PEXCH_LONG_DOUBLE, PX_COMPLEX},
#ifdef CFI_type_Logical /* the standard has no code for a logical wider than C's bool */
                 {CFI_type_Logical + (4 << CFI_type_kind_shift), PEXCH_INT32, PX_LOGICAL},
                 {CFI_type_Logical + (8 << CFI_type_kind_shift), PEXCH_INT64, PX_LOGICAL},
#endif
                 {CFI_type_Bool, PEXCH_BOOL, PX_LOGICAL}};
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (array->type == known[k].fortran)
            return (px_element){known[k].type, known[k].traits == PX_COMPLEX ? 2 : 1,
                                px_value_size(known[k].type), known[k].traits};
    return (px_element){PEXCH_BYTE, array->elem_len, 1, 0};
}

const char *px_op_fault(size_t traits, pexch_op op)
{
    if (traits & PX_LOGICAL && op != PEXCH_LAND && op != PEXCH_LOR)
        return "a logical array takes only PEXCH_LAND and PEXCH_LOR";
    if (traits & PX_COMPLEX && op == PEXCH_PROD)
        return "PEXCH_PROD does not multiply complex numbers";
    return NULL;
}

static bool has_type_of(const px_array *out, const px_array *source)
{
#ifdef CFI_type_float128 /* which is how gfortran describes a long double in a type(*) dummy */
    if ((source->type == CFI_type_long_double && out->type == CFI_type_float128) ||
        (source->type == CFI_type_long_double_Complex && out->type == CFI_type_float128_Complex))
        return true;
#endif
    return out->type == source->type && out->elem_len == source->elem_len;
}

px_view px_result_of(const px_array *source, const px_array *out)
{
    px_view to = px_view_of(out);
    if (!out->is_given || to.fault)
        return to;
    if (!has_type_of(out, source))
        return px_view_refused(to, "in and out differ in type");
    if (to.count < px_view_of(source).count)
        return px_view_refused(to, "out is shorter than in");
    return to;
}

px_operands px_operands_of(const px_array *in, const px_array *out)
{
    const px_array *source = in->is_given ? in : out;
    if (!source->is_given)
        return (px_operands){.array.count = 1, .type = PEXCH_DOUBLE, .fault = "no array was given"};
    px_view from = px_view_of(source);
    px_view to = px_result_of(source, out);
    px_element each = px_element_of(source);
    const char *fault = from.fault ? from.fault : to.fault;
    if (!from.fault && each.type == PEXCH_BYTE)
        fault = "the array is not real, complex, logical, or integer of 32 or 64 bits";
    return (px_operands){
        {from.data, to.data, from.count * each.values}, each.type, each.traits, fault};
}

PX_EXPORT px_message pexch_fortran_message(int rank, const px_array *data)
{
    px_view view = px_view_of(data);
    return (px_message){{rank, view.data, view.count}, {view.elem_size, view.fault}};
}

typedef struct noted_slot {
    pexch_slot plain;
    px_note note;
} noted_slot;

PX_EXPORT noted_slot pexch_fortran_slot(int rank, const px_array *data)
{
    px_view view = px_view_of(data);
    return (noted_slot){{rank, view.data, view.count}, {view.elem_size, view.fault}};
}

typedef struct noted_array {
    pexch_array plain;
    px_note note;
} noted_array;

PX_EXPORT noted_array pexch_fortran_array(const px_array *in, const px_array *out)
{
    px_operands operands = px_operands_of(in, out->is_given ? out : in);
    return (noted_array){operands.array, {(size_t)operands.type | operands.traits, operands.fault}};
}

typedef struct noted_index_list {
    pexch_index_list plain;
    px_note note;
} noted_index_list;

PX_EXPORT noted_index_list pexch_fortran_index_list(int rank, const px_array *indices,
                                                    const px_array *flips)
{
    px_view list = px_view_of(indices);
    px_view signs = px_view_of(flips);
    if (list.fault || signs.fault)
        list = px_view_refused(list, list.fault ? list.fault : signs.fault);
    else if (indices->type != CFI_type_int64_t)
        list = px_view_refused(list, "indices must be integer(c_int64_t)");
    else if (flips->is_given && flips->type != CFI_type_Bool)
        list = px_view_refused(list, "flips must be logical(c_bool)");
    else if (flips->is_given && signs.count != list.count)
        list = px_view_refused(list, "flips and indices differ in size");
    return (noted_index_list){{rank, list.data, signs.data, list.count}, {0, list.fault}};
}
