/* Scattering a matrix by rows, and gathering it back. Each of its arrays travels on its own, read
 * where the caller has it. */
#include "plan/csr/check.h"
#include "plan/share.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum array { ROW_STARTS, COLUMNS, VALUES } array;

enum { VALUE_BYTES = sizeof(int64_t) };
_Static_assert(sizeof(double) == VALUE_BYTES, "one element size serves all three arrays");

int64_t pexch_csr_first_row(int64_t rows, int n_ranks, int rank)
{
    if (rows < 0 || n_ranks < 1 || rank < 0 || rank > n_ranks)
        return -1;
    return px_share_start(rows, n_ranks, rank);
}

void pexch_csr_free(pexch_csr *matrix)
{
    if (!matrix)
        return;
    free(matrix->row_start);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (pexch_csr){0};
}

/* The part of one array that belongs to the matrix's rows from first up to end. Row starts go with
 * the one after the last, so that a receiver can rebase them. */
static pexch_message slice(const pexch_csr *matrix, array which, int64_t first, int64_t end,
                           int rank)
{
    if (first == end)
        return (pexch_message){.rank = rank};
    if (which == ROW_STARTS)
        return (pexch_message){rank, matrix->row_start + first, (size_t)(end - first + 1)};
    const int64_t start = matrix->row_start[first];
    const size_t count = (size_t)(matrix->row_start[end] - start);
    if (count == 0)
        return (pexch_message){.rank = rank};
    return which == COLUMNS ? (pexch_message){rank, matrix->columns + start, count}
                            : (pexch_message){rank, matrix->values + start, count};
}

static void join_rows(px_setup *setup, pexch_csr *matrix)
{
    int64_t *next = matrix->row_start =
        px_setup_take(setup, (size_t)matrix->n_rows + 1, sizeof *next);
    if (!next)
        return;
    *next = 0;
    const pexch_message *messages;
    const size_t n_messages = pexch_received(setup->channel, &messages);
    for (size_t i = 0; i < n_messages; i++) {
        const int64_t *starts = messages[i].data;
        for (size_t row = 1; row < messages[i].count; row++, next++)
            next[1] = next[0] + (starts[row] - starts[row - 1]);
    }
}

/* Makes what the channel has just received one of the matrix's arrays. */
static void keep(px_setup *setup, pexch_csr *matrix, array which)
{
    if (!px_setup_ok(setup))
        return;
    if (which == ROW_STARTS) {
        join_rows(setup, matrix);
        return;
    }
    const size_t count = matrix->row_start ? px_csr_entries(matrix) : 0;
    void *data = px_setup_take(setup, count, VALUE_BYTES);
    if (data)
        px_setup_step(setup, pexch_received_copy(setup->channel, data, count, NULL));
    if (which == COLUMNS)
        matrix->columns = data;
    else
        matrix->values = data;
}

static void check_root(px_setup *setup, int root)
{
    if (root < 0 || root >= setup->size)
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT, "root %d is not among the ranks 0 to %d",
                     root, setup->size - 1);
}

/* The result is handed out only if every rank has succeeded. */
static pexch_status conclude(px_setup *setup, pexch_csr *made, pexch_csr *result)
{
    if (setup->channel)
        px_setup_agree(setup, NULL, 0);
    const pexch_status status = px_setup_end(setup);
    if (status == PEXCH_OK && result)
        *result = *made;
    else
        pexch_csr_free(made);
    return status;
}

/* Collective. whole and sends, which has room for every rank, are NULL away from the root. */
static void scatter(px_setup *setup, int root, const pexch_csr *whole, pexch_message *sends,
                    pexch_csr *part)
{
    int64_t shape[2] = {whole ? whole->global_rows : 0, whole ? whole->global_columns : 0};
    px_setup_step(setup,
                  pexch_allreduce(setup->context, shape, shape, 2, PEXCH_INT64, PEXCH_MAX, NULL));
    part->global_rows = shape[0];
    part->global_columns = shape[1];
    part->first_row = px_share_start(shape[0], setup->size, setup->rank);
    part->n_rows = px_share_start(shape[0], setup->size, setup->rank + 1) - part->first_row;
    const int n_sends = whole ? setup->size : 0;
    for (array which = ROW_STARTS; which <= VALUES && setup->status == PEXCH_OK; which++) {
        for (int rank = 0; rank < n_sends; rank++)
            sends[rank] = slice(whole, which, px_share_start(whole->n_rows, setup->size, rank),
                                px_share_start(whole->n_rows, setup->size, rank + 1), rank);
        px_setup_step(
            setup, pexch_scatter(setup->channel, root, sends, (size_t)n_sends, VALUE_BYTES, NULL));
        keep(setup, part, which);
    }
}

pexch_status pexch_csr_scatter(pexch_context *context, int root, const pexch_csr *whole,
                               pexch_csr *part)
{
    px_setup setup;
    pexch_csr made = {0};
    if (!px_setup_begin(&setup, context, __func__, NULL))
        return conclude(&setup, &made, part);
    check_root(&setup, root);
    px_setup_present(&setup, "part", part, 1);
    pexch_message *sends = NULL;
    if (setup.rank == root && px_csr_check(&setup, "whole", whole, true)) {
        if (whole->n_rows != whole->global_rows)
            px_error_set(&setup.error, PEXCH_ERR_ARGUMENT,
                         "whole has only %" PRId64 " of its %" PRId64 " rows", whole->n_rows,
                         whole->global_rows);
        sends = px_setup_take(&setup, (size_t)setup.size, sizeof *sends);
    }
    if (px_setup_agree(&setup, &(px_term){"root", root, NULL}, 1))
        scatter(&setup, root, sends ? whole : NULL, sends, &made);
    free(sends);
    return conclude(&setup, &made, part);
}

/* Collective. */
static void gather(px_setup *setup, int root, const pexch_csr *part, pexch_csr *whole)
{
    const bool is_root = setup->rank == root;
    whole->global_rows = whole->n_rows = part->global_rows;
    whole->global_columns = part->global_columns;
    for (array which = ROW_STARTS; which <= VALUES && setup->status == PEXCH_OK; which++) {
        const pexch_message own = slice(part, which, 0, part->n_rows, root);
        px_setup_step(setup,
                      pexch_gather(setup->channel, root, own.data, own.count, VALUE_BYTES, NULL));
        if (is_root)
            keep(setup, whole, which);
    }
}

pexch_status pexch_csr_gather(pexch_context *context, int root, const pexch_csr *part,
                              pexch_csr *whole)
{
    px_setup setup;
    pexch_csr made = {0};
    if (!px_setup_begin(&setup, context, __func__, NULL))
        return conclude(&setup, &made, NULL);
    check_root(&setup, root);
    px_setup_present(&setup, "whole", whole, setup.rank == root);
    px_csr_check(&setup, "part", part, true);
    if (px_csr_check_parts(&setup, part, root))
        gather(&setup, root, part, &made);
    return conclude(&setup, &made, setup.rank == root ? whole : NULL);
}
