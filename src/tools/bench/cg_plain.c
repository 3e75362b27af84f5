/* The communication of conjugate gradients, as an expert writes it in plain MPI. */
#include "tools/bench/cg.h"

#include <stdlib.h>

typedef struct message {
    int rank, count;
    double *data;
    const int64_t *rows; /* to pack into data first; NULL if data lies in the direction itself */
} message;

struct px_cg_plain {
    MPI_Comm comm;
    const double *direction;
    int n_receives, n_messages;
    message *messages; /* the receives, then the sends */
    int64_t *sent_rows;
    double *packed;
    MPI_Request *requests;
    MPI_Status *statuses;
};

static void start_halo(void *state)
{
    const px_cg_plain *self = state;
    for (int i = 0; i < self->n_receives; i++) {
        const message *in = &self->messages[i];
        MPI_Irecv(in->data, in->count, MPI_DOUBLE, in->rank, 0, self->comm, &self->requests[i]);
    }
    for (int i = self->n_receives; i < self->n_messages; i++) {
        const message *out = &self->messages[i];
        if (out->rows)
            for (int k = 0; k < out->count; k++)
                out->data[k] = self->direction[out->rows[k]];
        MPI_Isend(out->data, out->count, MPI_DOUBLE, out->rank, 0, self->comm, &self->requests[i]);
    }
}

static void finish_halo(void *state)
{
    const px_cg_plain *self = state;
    MPI_Waitall(self->n_messages, self->requests, self->statuses);
}

static void whole_halo(void *state)
{
    start_halo(state);
    finish_halo(state);
}

static double sum(void *state, double own)
{
    const px_cg_plain *self = state;
    double total = 0;
    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, self->comm);
    return total;
}

px_cg_way px_cg_plain_way(px_cg_plain *plain, bool overlaps)
{
    if (overlaps)
        return (px_cg_way){"plain MPI with overlap", start_halo, finish_halo, sum, plain};
    return (px_cg_way){"plain MPI", whole_halo, NULL, sum, plain};
}

/* For each rank a count of entries, and where they start in a list of all. */
typedef struct shares {
    int *counts, *starts;
} shares;

static shares create_shares(const px_bench *bench)
{
    return (shares){px_bench_allocate((size_t)bench->n_ranks, sizeof(int)),
                    px_bench_allocate((size_t)bench->n_ranks + 1, sizeof(int))};
}

static void add_receives(px_cg_plain *self, const px_bench *bench, const px_cg *cg, shares wanted)
{
    size_t ghost = 0;
    for (int rank = 0; rank < bench->n_ranks; rank++) {
        int64_t end = pexch_csr_first_row(cg->global_rows, bench->n_ranks, rank + 1);
        double *data = cg->direction + cg->n_rows + ghost;
        wanted.starts[rank] = (int)ghost;
        for (; ghost < cg->n_ghosts && cg->ghost_ids[ghost] < end; ghost++)
            wanted.counts[rank]++;
        if (wanted.counts[rank] > 0)
            self->messages[self->n_messages++] = (message){rank, wanted.counts[rank], data, NULL};
    }
    self->n_receives = self->n_messages;
}

static void add_send(px_cg_plain *self, const px_cg *cg, int rank, int start, int count)
{
    int64_t *rows = self->sent_rows + start;
    for (int k = 0; k < count; k++)
        rows[k] -= cg->first_row;
    bool is_contiguous = rows[count - 1] - rows[0] == count - 1;
    self->messages[self->n_messages++] = is_contiguous
                                             ? (message){rank, count, cg->direction + rows[0], NULL}
                                             : (message){rank, count, self->packed + start, rows};
}

/* Each rank tells the owners which of their rows it wants. */
static void add_sends(px_cg_plain *self, const px_bench *bench, const px_cg *cg, shares wanted)
{
    shares asked = create_shares(bench);
    MPI_Alltoall(wanted.counts, 1, MPI_INT, asked.counts, 1, MPI_INT, bench->comm);
    for (int rank = 0; rank < bench->n_ranks; rank++)
        asked.starts[rank + 1] = asked.starts[rank] + asked.counts[rank];
    size_t n_sent = (size_t)asked.starts[bench->n_ranks];
    self->sent_rows = px_bench_allocate(n_sent, sizeof *self->sent_rows);
    self->packed = px_bench_allocate(n_sent, sizeof *self->packed);
    MPI_Alltoallv(cg->ghost_ids, wanted.counts, wanted.starts, MPI_INT64_T, self->sent_rows,
                  asked.counts, asked.starts, MPI_INT64_T, bench->comm);
    for (int rank = 0; rank < bench->n_ranks; rank++)
        if (asked.counts[rank] > 0)
            add_send(self, cg, rank, asked.starts[rank], asked.counts[rank]);
    free(asked.counts);
    free(asked.starts);
}

px_cg_plain *px_cg_plain_create(const px_bench *bench, const px_cg *cg)
{
    size_t most_messages = 2 * (size_t)bench->n_ranks;
    px_cg_plain *self = px_bench_allocate(1, sizeof *self);
    *self = (px_cg_plain){.comm = bench->comm,
                          .direction = cg->direction,
                          .messages = px_bench_allocate(most_messages, sizeof(message)),
                          .requests = px_bench_allocate(most_messages, sizeof(MPI_Request)),
                          .statuses = px_bench_allocate(most_messages, sizeof(MPI_Status))};
    shares wanted = create_shares(bench);
    add_receives(self, bench, cg, wanted);
    add_sends(self, bench, cg, wanted);
    free(wanted.counts);
    free(wanted.starts);
    return self;
}

void px_cg_plain_destroy(px_cg_plain *plain)
{
    free(plain->messages);
    free(plain->sent_rows);
    free(plain->packed);
    free(plain->requests);
    free(plain->statuses);
    free(plain);
}
