/* Reductions, whose count and type come from the arrays. */
#include "binding.h"

/* The library refuses bytes under any op. */
static px_operands under(pexch_op op, px_operands given)
{
    const char *fault = px_op_fault(given.traits, op);
    return fault ? (px_operands){given.array, PEXCH_BYTE, given.traits, fault} : given;
}

PX_EXPORT pexch_status pexch_fortran_allreduce(px_handle **context, const px_array *in,
                                               const px_array *out, pexch_op op,
                                               px_pending *pending)
{
    px_operands given = under(op, px_operands_of(in, out));
    pexch_status status =
        pexch_allreduce(PX_GET(*context, context), given.array.in, given.array.out,
                        given.array.count, given.type, op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_reduce(px_handle **context, int root, const px_array *in,
                                            const px_array *out, pexch_op op, px_pending *pending)
{
    px_operands given = under(op, px_operands_of(in, out));
    pexch_status status =
        pexch_reduce(PX_GET(*context, context), root, given.array.in, given.array.out,
                     given.array.count, given.type, op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_allreduce_located(px_handle **context, const px_array *in,
                                                       const px_array *in_locations,
                                                       const px_array *out,
                                                       const px_array *out_locations, pexch_op op,
                                                       px_pending *pending)
{
    px_operands given = under(op, px_operands_of(in, out));
    const px_operands at = px_operands_of(in_locations, out_locations);
    if (!given.fault)
        given.fault = at.fault;
    if (!given.fault && out_locations->type != CFI_type_int64_t)
        given.fault = "locations must be integer(c_int64_t)";
    if (!given.fault && given.traits & PX_COMPLEX)
        given.fault = "complex numbers have no order";
    if (!given.fault && at.array.count != given.array.count)
        given.fault = "the values and their locations differ in size";
    pexch_status status = pexch_allreduce_located(
        PX_GET(*context, context), given.array.in, at.array.in, given.array.out, at.array.out,
        given.array.count, given.fault ? PEXCH_BYTE : given.type, op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_allreduce_with(px_handle **context, const px_array *in,
                                                    const px_array *out, pexch_combiner *combine,
                                                    void **user, px_pending *pending)
{
    const px_array *source = in->is_given ? in : out;
    px_view from = px_view_of(source);
    const px_view to = px_result_of(source, out);
    if (to.fault && !from.fault)
        from = px_view_refused(from, to.fault);
    pexch_status status = pexch_allreduce_with(PX_GET(*context, context), from.data, to.data,
                                               from.count, from.elem_size, combine,
                                               user ? *user : NULL, PX_PLACE(pending, request));
    return px_finish(status, from.fault, pending);
}

/* A list without values has no type of its own, and any will do. */
static px_operands operands_of_list(px_list list, px_note note)
{
    const pexch_array *arrays = list.entries;
    const size_t kind = note.kind & ~PX_TRAITS;
    for (size_t k = 0; !kind && arrays && k < list.count; k++)
        if (arrays[k].count > 0)
            return (px_operands){.type = PEXCH_BYTE, .fault = PX_UNTYPED};
    return (px_operands){.type = kind ? (pexch_type)kind : PEXCH_DOUBLE,
                         .traits = note.kind & PX_TRAITS,
                         .fault = note.fault};
}

PX_EXPORT pexch_status pexch_fortran_allreduce_nested(px_handle **context,
                                                      const CFI_cdesc_t *arrays, pexch_op op,
                                                      px_pending *pending)
{
    px_note note = {0};
    px_list list = px_list_of(*context, 0, arrays, &note);
    px_operands given = under(op, operands_of_list(list, note));
    pexch_status status =
        pexch_allreduce_nested(PX_GET(*context, context), list.entries, list.count, given.type, op,
                               PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_reduce_nested(px_handle **context, int root,
                                                   const CFI_cdesc_t *arrays, pexch_op op,
                                                   px_pending *pending)
{
    px_note note = {0};
    px_list list = px_list_of(*context, 0, arrays, &note);
    px_operands given = under(op, operands_of_list(list, note));
    pexch_status status =
        pexch_reduce_nested(PX_GET(*context, context), root, list.entries, list.count, given.type,
                            op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_prefix_sum(px_handle **context, const px_array *in,
                                                const px_array *out, px_pending *pending)
{
    px_operands given = under(PEXCH_SUM, px_operands_of(in, out));
    pexch_status status =
        pexch_prefix_sum(PX_GET(*context, context), given.array.in, given.array.out,
                         given.array.count, given.type, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_sum_exact(px_handle **context, const px_array *values,
                                               const px_array *sums, px_pending *pending)
{
    px_view terms = px_view_of(values);
    px_view results = px_view_of(sums);
    size_t count = results.count ? terms.count / results.count : 0;
    if (terms.fault)
        results = px_view_refused(results, terms.fault);
    else if (!results.fault && (values->type != CFI_type_double || sums->type != CFI_type_double))
        results = px_view_refused(results, "values and sums must be real(c_double)");
    else if (!results.fault && count * results.count != terms.count)
        results = px_view_refused(results, "the size of sums must divide that of values");
    pexch_status status = pexch_sum_exact(PX_GET(*context, context), terms.data, count,
                                          results.count, results.data, PX_PLACE(pending, request));
    return px_finish(status, results.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_barrier(px_handle **context, px_pending *pending)
{
    pexch_status status = pexch_barrier(PX_GET(*context, context), PX_PLACE(pending, request));
    return px_finish(status, NULL, pending);
}
