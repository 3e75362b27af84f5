/* Reductions, whose count and type come from the arrays. */
#include "binding.h"

PX_EXPORT pexch_status pexch_fortran_allreduce(px_handle **context, const CFI_cdesc_t *in,
                                               const CFI_cdesc_t *out, pexch_op op,
                                               px_pending *pending)
{
    px_operands given = px_operands_of(in, out);
    pexch_status status =
        pexch_allreduce(PX_GET(*context, context), given.array.in, given.array.out,
                        given.array.count, given.type, op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_reduce(px_handle **context, int root, const CFI_cdesc_t *in,
                                            const CFI_cdesc_t *out, pexch_op op,
                                            px_pending *pending)
{
    px_operands given = px_operands_of(in, out);
    pexch_status status =
        pexch_reduce(PX_GET(*context, context), root, given.array.in, given.array.out,
                     given.array.count, given.type, op, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

/* An empty list has no type of its own, and any will do. */
static pexch_type type_of_list(px_note note)
{
    return note.kind ? (pexch_type)(note.kind - 1) : PEXCH_DOUBLE;
}

PX_EXPORT pexch_status pexch_fortran_allreduce_nested(px_handle **context,
                                                      const CFI_cdesc_t *arrays, pexch_op op,
                                                      px_pending *pending)
{
    px_note note = {0};
    px_list list = px_list_of(*context, 0, arrays, &note);
    pexch_status status =
        pexch_allreduce_nested(PX_GET(*context, context), list.entries, list.count,
                               type_of_list(note), op, PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_reduce_nested(px_handle **context, int root,
                                                   const CFI_cdesc_t *arrays, pexch_op op,
                                                   px_pending *pending)
{
    px_note note = {0};
    px_list list = px_list_of(*context, 0, arrays, &note);
    pexch_status status =
        pexch_reduce_nested(PX_GET(*context, context), root, list.entries, list.count,
                            type_of_list(note), op, PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_prefix_sum(px_handle **context, const CFI_cdesc_t *in,
                                                const CFI_cdesc_t *out, px_pending *pending)
{
    px_operands given = px_operands_of(in, out);
    pexch_status status =
        pexch_prefix_sum(PX_GET(*context, context), given.array.in, given.array.out,
                         given.array.count, given.type, PX_PLACE(pending, request));
    return px_finish(status, given.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_sum_exact(px_handle **context, const CFI_cdesc_t *values,
                                               const CFI_cdesc_t *sums, px_pending *pending)
{
    px_view terms = px_view_of(values);
    px_view results = px_view_of(sums);
    size_t count = results.count ? terms.count / results.count : 0;
    if (terms.fault)
        results = px_view_refused(results, terms.fault);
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
