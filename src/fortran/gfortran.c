/* Corrects the description of an array from gfortran's own descriptor, and refuses what is not the
 * caller's array. gfortran.inc says how a member arrives. No other compiler's module calls this. */
#include "binding.h"

/* The layout since gfortran 8. */
typedef struct descriptor {
    void *base_addr;
    ptrdiff_t offset;
    size_t elem_len;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes that a stride of 1 stands for */
    struct {
        ptrdiff_t stride, lower, upper;
    } dim[];
} descriptor;

/* UNKNOWN is class(*), and also type(c_ptr). */
enum { DERIVED = 5, CHARACTER = 6, UNKNOWN = 10 };

/* What a class(*) dummy knows of its elements. A descriptor may tell of their parents instead. */
typedef struct true_element {
    size_t bytes;
    bool is_text, is_long_real, is_long_complex, is_intrinsic;
} true_element;

/* Whether the elements lie inside larger ones. The address may then be another member's. */
static bool is_part(const descriptor *given, const true_element *element)
{
    const bool has_gaps = given->span != (ptrdiff_t)given->elem_len;
    if (!element || given->type == CHARACTER)
        return has_gaps;
    if (element->bytes != given->elem_len)
        return true;
    /* A class(*) dummy gets no span for a derived type. */
    return element->is_intrinsic && (has_gaps || given->type >= DERIVED);
}

/* An empty copy is never read or written, so it does not count. */
static bool may_be_copy(const descriptor *given)
{
    for (int axis = 0; axis < given->rank; axis++)
        if (given->dim[axis].lower != 0 || given->dim[axis].upper < 0)
            return false;
    return true;
}

static const char *array_fault(const descriptor *given, bool refuses_copy,
                               const true_element *element)
{
    if (is_part(given, element))
        return "the array is not contiguous: it is a member such as p%y, or has an extended type";
    if (!refuses_copy || !may_be_copy(given))
        return NULL;
    return element ? "the array is not contiguous, or looks like the compiler's copy of a member "
                     "as its bounds start at 0: pass a pointer b(1:) => a"
                   : "the array is not contiguous, as with a member such as p%y, or is an "
                     "expression, so the compiler has passed a copy";
}

PX_EXPORT void pexch_fortran_correct_(const descriptor *given, bool refuses_copy, px_array *array,
                                      const true_element *element)
{
    const bool is_scalar = given->base_addr && given->rank == 0;
    if (element && element->is_text)
        array->type = CFI_type_char;
    if (element && element->is_long_real)
        array->type = CFI_type_long_double;
    if (element && element->is_long_complex)
        array->type = CFI_type_long_double_Complex;
    if (element && (is_scalar || given->type != CHARACTER))
        array->elem_len = element->bytes;
    if (is_scalar && !element && (given->type == CHARACTER || given->type == UNKNOWN))
        array->fault = "this compiler hides the size of a scalar string or class(*): use an array";
    if (is_scalar || !given->base_addr)
        return;
    for (int axis = 0; axis < given->rank; axis++)
        array->dim[axis].sm = given->dim[axis].stride * (ptrdiff_t)array->elem_len;
    array->fault = array_fault(given, refuses_copy, element);
}
