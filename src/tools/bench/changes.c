/* The iteration is PageRank's: x = b + 0.85 W x, where W has the matrix's pattern and each row
 * takes the mean of its entries. It converges for every square matrix, and needs all of x. */
#include "tools/bench/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITERATIONS = 1000, ITERATIONS_A_ROW = 20 };
static const double damping = 0.85;
static const double tolerance = 1e-12;

typedef struct iteration {
    px_bench *bench;
    const pexch_csr *part;
    pexch_channel *channel;
    double *source, *slice; /* b and the next x, for this rank's rows */
    double *whole;          /* x */
} iteration;

/* Returns the largest change of an entry on any rank. */
static double sweep(const iteration *self)
{
    const pexch_csr *part = self->part;
    double change = 0;
    for (int64_t row = 0; row < part->n_rows; row++) {
        int64_t length = part->row_start[row + 1] - part->row_start[row];
        double sum = 0;
        for (int64_t k = part->row_start[row]; k < part->row_start[row + 1]; k++)
            sum += self->whole[part->columns[k]];
        self->slice[row] = self->source[row] + (length > 0 ? damping * sum / (double)length : 0);
        change = fmax(change, fabs(self->slice[row] - self->whole[part->first_row + row]));
    }
    px_bench_combine(self->bench, &change, 1, MPI_DOUBLE, MPI_MAX);
    return change;
}

/* The fingerprints of the slices add up to that of the whole. */
static uint64_t fingerprint(const double *values, int64_t first, int64_t count)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        sum += bits * (uint64_t)(2 * (first + i) + 1);
    }
    return sum;
}

/* Rebuilds x, and returns the bytes that the ranks' slices were encoded to. */
static uint64_t share(const iteration *self)
{
    const pexch_csr *part = self->part;
    size_t bytes = 0;
    px_must(pexch_allgather_changes(self->channel, self->slice, (size_t)part->n_rows,
                                    sizeof(double), &bytes, NULL));
    px_must(pexch_received_copy(self->channel, self->whole, (size_t)part->global_rows, NULL));
    uint64_t totals[] = {bytes, fingerprint(self->slice, part->first_row, part->n_rows)};
    px_bench_combine(self->bench, totals, 2, MPI_UINT64_T, MPI_SUM);
    if (totals[1] != fingerprint(self->whole, 0, part->global_rows))
        px_bench_abort("pexch_allgather_changes rebuilt a wrong vector");
    return totals[0];
}

static double percent_saved(uint64_t sent, uint64_t whole)
{
    return 100 * (1 - (double)sent / (double)whole);
}

static void iterate(const iteration *self)
{
    static const px_column columns[] = {{"iteration", "iteration", 9},
                                        {"change", "largest\nchange", 8},
                                        {"sent_bytes", "bytes\nsent", 10},
                                        {"saved_percent", "saved\n%", 6},
                                        {0}};
    px_sheet *sheet = &self->bench->sheet;
    uint64_t whole = (uint64_t)self->part->global_rows * sizeof(double);
    uint64_t total = 0;
    uint64_t count = 0;
    px_sheet_table(sheet, "changes", columns);
    for (bool done = false; !done;) {
        double change = sweep(self);
        uint64_t sent = share(self);
        total += sent;
        done = ++count == MOST_ITERATIONS || change < tolerance;
        if (count == 1 || count % ITERATIONS_A_ROW == 0 || done) {
            px_short_text digits;
            snprintf(digits.text, sizeof digits.text, "%.1e", change);
            px_sheet_integer(sheet, count);
            px_sheet_text(sheet, digits.text);
            px_sheet_integer(sheet, sent);
            px_sheet_real(sheet, percent_saved(sent, whole), 1);
        }
    }
    px_sheet_note(sheet, "\nOver the whole iteration, by pexch_allgather_changes:");
    px_sheet_integer(px_sheet_fact(sheet, "iterations", "Iterations"), count);
    px_sheet_bytes(px_sheet_fact(sheet, "sent_bytes", "Sent"), total);
    px_sheet_bytes(px_sheet_fact(sheet, "whole_bytes", "In place of"), count * whole);
    px_sheet_real(px_sheet_fact(sheet, "saved_percent", "Saved, %"),
                  percent_saved(total, count * whole), 1);
}

void px_report_changes(px_bench *bench, pexch_context *context, const pexch_csr *part)
{
    iteration self = {.bench = bench,
                      .part = part,
                      .source = px_bench_allocate((size_t)part->n_rows, sizeof(double)),
                      .slice = px_bench_allocate((size_t)part->n_rows, sizeof(double)),
                      .whole = px_bench_allocate((size_t)part->global_rows, sizeof(double))};
    /* Between 0 and 2 (1 - damping), and unlike its neighbours, so that x is of order 1. */
    for (int64_t row = 0; row < part->n_rows; row++)
        self.source[row] = (1 - damping) * (1 + sin((double)(part->first_row + row)));
    px_must(pexch_channel_create(context, "changes", &self.channel));
    iterate(&self);
    pexch_channel_destroy(self.channel);
    free(self.source);
    free(self.slice);
    free(self.whole);
}
