/* Sparse matrices. Each arrives as its four numbers and its arrays, which are absent unless
 * allocated. */
#include "binding.h"

typedef struct noted_matrix {
    pexch_csr plain;
    int64_t n_entries; /* 0 if row_start is at fault */
    const char *fault;
} noted_matrix;

/* NULL unless the array has so many elements, as the library would read beyond its end. */
static void *at_least(int64_t count, const CFI_cdesc_t *array, const char *if_short,
                      const char **fault)
{
    px_view view = px_view_of_list(array);
    if (count > 0 && view.count < (size_t)count)
        view = px_view_refused(view, if_short);
    if (!*fault)
        *fault = view.fault;
    return view.data;
}

static noted_matrix pattern_of(const int64_t *numbers, const CFI_cdesc_t *row_start,
                               const CFI_cdesc_t *columns)
{
    noted_matrix matrix = {
        .plain = {numbers[0], numbers[1], numbers[2], numbers[3], NULL, NULL, NULL}};
    const int64_t n_rows = matrix.plain.n_rows;
    if (n_rows <= 0)
        return matrix;
    if (px_view_of_list(row_start).count <= (size_t)n_rows) {
        matrix.fault = "row_start is shorter than n_rows + 1";
        return matrix;
    }
    matrix.plain.row_start = row_start->base_addr;
    if (matrix.plain.row_start[0] == 0)
        matrix.n_entries = matrix.plain.row_start[n_rows];
    matrix.plain.columns = at_least(matrix.n_entries, columns,
                                    "columns is shorter than row_start says", &matrix.fault);
    return matrix;
}

/* *made is in the library's memory, for the module to copy and free. */
PX_EXPORT pexch_status pexch_fortran_csr_move(px_handle **context, int root, bool to_root,
                                              const int64_t *numbers, const CFI_cdesc_t *row_start,
                                              const CFI_cdesc_t *columns, const CFI_cdesc_t *values,
                                              pexch_csr *made)
{
    noted_matrix from = pattern_of(numbers, row_start, columns);
    from.plain.values =
        at_least(from.n_entries, values, "values is shorter than row_start says", &from.fault);
    pexch_context *own = PX_GET(*context, context);
    const pexch_status status = to_root ? pexch_csr_gather(own, root, &from.plain, made)
                                        : pexch_csr_scatter(own, root, &from.plain, made);
    return px_finish(status, from.fault, NULL);
}

/* Collective. Frees *made, and fails on every rank if one could not copy it. */
PX_EXPORT pexch_status pexch_fortran_csr_conclude(px_handle **context, bool to_root, bool copied,
                                                  pexch_csr *made)
{
    pexch_csr_free(made);
    const pexch_status status = pexch_allreduce(PX_GET(*context, context), &copied, &copied, 1,
                                                PEXCH_BOOL, PEXCH_LAND, NULL);
    if (status != PEXCH_OK || copied)
        return px_finish(status, NULL, NULL);
    px_binding_refuse("pexch_csr_%s: a rank has no memory for its result",
                      to_root ? "gather" : "scatter");
    return PEXCH_ERR_MEMORY;
}

PX_EXPORT pexch_status pexch_fortran_plan_create_csr(px_handle **context, const CFI_cdesc_t *name,
                                                     const int64_t *numbers,
                                                     const CFI_cdesc_t *row_start,
                                                     const CFI_cdesc_t *columns,
                                                     const CFI_cdesc_t *local_columns,
                                                     size_t *n_ghosts, px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    noted_matrix part = pattern_of(numbers, row_start, columns);
    int64_t *local = at_least(part.n_entries, local_columns,
                              "local_columns is shorter than row_start says", &part.fault);
    *n_ghosts = 0;
    const pexch_status status =
        pexch_plan_create_csr(PX_GET(*context, context), px_handle_text(made), &part.plain, local,
                              n_ghosts, PX_PLACE(made, plan));
    return px_handle_keep(status, part.fault, made, plan);
}
