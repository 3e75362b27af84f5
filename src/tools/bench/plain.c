#include "tools/bench/plain.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* NBX takes two tags in turn: a rank can be one round ahead of another, and no more. */
enum { PAYLOAD_TAG, FIRST_NBX_TAG };

typedef struct arrival {
    int source, bytes;
    const char *data;
} arrival;

typedef struct way {
    px_plain *plain;
    px_play play;
    void (*exchange)(px_plain *plain, const px_script_round *round);
} way;

struct px_plain {
    MPI_Comm comm;
    const px_script *script;
    way ways[PX_PLAIN_WAYS];
    int nbx_parity;
    int *send_counts, *send_offsets, *recv_counts, *recv_offsets; /* by rank */
    MPI_Request *requests;
    MPI_Status *statuses; /* unread: GCC takes MPI_STATUSES_IGNORE for an array that is too short */
    char *inbox;
    size_t inbox_used;
    arrival *arrivals;
    int n_arrivals;
};

/* Notes a message, and gives its place in the inbox. */
static char *admit(px_plain *plain, int source, int bytes)
{
    char *place = plain->inbox + plain->inbox_used;
    plain->inbox_used += px_script_room((size_t)bytes);
    if (plain->inbox_used > plain->script->inbox_bytes ||
        plain->n_arrivals == plain->script->n_ranks)
        px_bench_abort("MPI announced more to rank %d than was sent", plain->script->rank);
    plain->arrivals[plain->n_arrivals++] = (arrival){source, bytes, place};
    return place;
}

static void copy_to_self(px_plain *plain, const pexch_message *send)
{
    memcpy(admit(plain, send->rank, (int)send->count), send->data, send->count);
}

static void exchange_counts(px_plain *plain, const px_script_round *round)
{
    memset(plain->send_counts, 0, (size_t)plain->script->n_ranks * sizeof(int));
    for (size_t i = 0; i < round->n_sends; i++)
        plain->send_counts[round->sends[i].rank] = (int)round->sends[i].count;
    MPI_Alltoall(plain->send_counts, 1, MPI_INT, plain->recv_counts, 1, MPI_INT, plain->comm);
}

/* Moves the payloads, once the arrivals from other ranks have been admitted. */
static void send_payloads(px_plain *plain, const px_script_round *round)
{
    int n_requests = 0;
    for (int i = 0; i < plain->n_arrivals; i++) {
        const arrival *expected = &plain->arrivals[i];
        MPI_Irecv((void *)expected->data, expected->bytes, MPI_BYTE, expected->source, PAYLOAD_TAG,
                  plain->comm, &plain->requests[n_requests++]);
    }
    for (size_t i = 0; i < round->n_sends; i++) {
        const pexch_message *send = &round->sends[i];
        if (send->rank == plain->script->rank)
            copy_to_self(plain, send);
        else
            MPI_Isend(send->data, (int)send->count, MPI_BYTE, send->rank, PAYLOAD_TAG, plain->comm,
                      &plain->requests[n_requests++]);
    }
    if (n_requests > 0)
        MPI_Waitall(n_requests, plain->requests, plain->statuses);
}

static void alltoall_then_send(px_plain *plain, const px_script_round *round)
{
    exchange_counts(plain, round);
    for (int source = 0; source < plain->script->n_ranks; source++)
        if (plain->recv_counts[source] > 0 && source != plain->script->rank)
            admit(plain, source, plain->recv_counts[source]);
    send_payloads(plain, round);
}

static void alltoall_then_alltoallv(px_plain *plain, const px_script_round *round)
{
    const char *outbox = plain->script->outbox;
    exchange_counts(plain, round);
    for (size_t i = 0; i < round->n_sends; i++)
        plain->send_offsets[round->sends[i].rank] =
            (int)((const char *)round->sends[i].data - outbox);
    for (int source = 0; source < plain->script->n_ranks; source++)
        if (plain->recv_counts[source] > 0)
            plain->recv_offsets[source] =
                (int)(admit(plain, source, plain->recv_counts[source]) - plain->inbox);
    MPI_Alltoallv(outbox, plain->send_counts, plain->send_offsets, MPI_BYTE, plain->inbox,
                  plain->recv_counts, plain->recv_offsets, MPI_BYTE, plain->comm);
}

static int next_nbx_tag(px_plain *plain)
{
    plain->nbx_parity = !plain->nbx_parity;
    return FIRST_NBX_TAG + plain->nbx_parity;
}

/* Takes messages until every rank's synchronous sends have been matched. */
static void reach_consensus(px_plain *plain, int n_requests, int tag,
                            void (*take)(px_plain *plain, MPI_Status *status))
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    int matched = 0;
    int done = 0;
    while (!done) {
        int found = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, tag, plain->comm, &found, &status);
        if (found)
            take(plain, &status);
        if (!matched) {
            MPI_Testall(n_requests, plain->requests, &matched, plain->statuses);
            if (matched)
                MPI_Ibarrier(plain->comm, &barrier);
        }
        if (matched)
            MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
}

static void take_size(px_plain *plain, MPI_Status *status)
{
    int bytes = 0;
    MPI_Recv(&bytes, 1, MPI_INT, status->MPI_SOURCE, status->MPI_TAG, plain->comm,
             MPI_STATUS_IGNORE);
    admit(plain, status->MPI_SOURCE, bytes);
}

static void nbx_then_send(px_plain *plain, const px_script_round *round)
{
    int tag = next_nbx_tag(plain);
    int n_requests = 0;
    for (size_t i = 0; i < round->n_sends; i++) {
        int rank = round->sends[i].rank;
        plain->send_counts[rank] = (int)round->sends[i].count;
        if (rank != plain->script->rank)
            MPI_Issend(&plain->send_counts[rank], 1, MPI_INT, rank, tag, plain->comm,
                       &plain->requests[n_requests++]);
    }
    reach_consensus(plain, n_requests, tag, take_size);
    send_payloads(plain, round);
}

static void take_payload(px_plain *plain, MPI_Status *status)
{
    int bytes = 0;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    MPI_Recv(admit(plain, status->MPI_SOURCE, bytes), bytes, MPI_BYTE, status->MPI_SOURCE,
             status->MPI_TAG, plain->comm, MPI_STATUS_IGNORE);
}

static void nbx_with_payload(px_plain *plain, const px_script_round *round)
{
    int tag = next_nbx_tag(plain);
    int n_requests = 0;
    for (size_t i = 0; i < round->n_sends; i++) {
        const pexch_message *send = &round->sends[i];
        if (send->rank == plain->script->rank)
            copy_to_self(plain, send);
        else
            MPI_Issend(send->data, (int)send->count, MPI_BYTE, send->rank, tag, plain->comm,
                       &plain->requests[n_requests++]);
    }
    reach_consensus(plain, n_requests, tag, take_payload);
}

static void play_unknown_sizes(way *self, const px_script_round *round)
{
    px_plain *plain = self->plain;
    plain->n_arrivals = 0;
    plain->inbox_used = 0;
    self->exchange(plain, round);
    for (const arrival *got = plain->arrivals; got < plain->arrivals + plain->n_arrivals; got++)
        px_play_read(&self->play, got->source, got->data, (size_t)got->bytes);
}

static void play_known_sizes(way *self, const px_script_round *round)
{
    px_plain *plain = self->plain;
    const int me = plain->script->rank;
    void *own_place = NULL;
    int n_requests = 0;
    for (size_t i = 0; i < round->n_arrivals; i++) {
        const pexch_slot *recv = &round->recvs[i];
        if (recv->rank == me)
            own_place = recv->data;
        else
            MPI_Irecv(recv->data, (int)recv->count, MPI_BYTE, recv->rank, PAYLOAD_TAG, plain->comm,
                      &plain->requests[n_requests++]);
    }
    for (size_t i = 0; i < round->n_sends; i++) {
        const pexch_message *send = &round->sends[i];
        if (send->rank == me && own_place)
            memcpy(own_place, send->data, send->count);
        else
            MPI_Isend(send->data, (int)send->count, MPI_BYTE, send->rank, PAYLOAD_TAG, plain->comm,
                      &plain->requests[n_requests++]);
    }
    if (n_requests > 0)
        MPI_Waitall(n_requests, plain->requests, plain->statuses);
    px_play_read_recvs(&self->play);
}

static void run(void *state, size_t repeats)
{
    way *self = state;
    for (size_t i = 0; i < repeats * self->plain->script->n_rounds; i++) {
        const px_script_round *round = px_play_begin_round(&self->play);
        px_play_write_outbox(&self->play);
        if (px_sizes_are_known(round))
            play_known_sizes(self, round);
        else
            play_unknown_sizes(self, round);
        px_play_end_round(&self->play);
    }
}

static px_plain *allocate(MPI_Comm comm, const px_script *script)
{
    size_t n_ranks = (size_t)script->n_ranks;
    px_plain *plain = px_bench_allocate(1, sizeof *plain);
    *plain = (px_plain){
        .comm = comm,
        .script = script,
        .send_counts = px_bench_allocate(n_ranks, sizeof(int)),
        .send_offsets = px_bench_allocate(n_ranks, sizeof(int)),
        .recv_counts = px_bench_allocate(n_ranks, sizeof(int)),
        .recv_offsets = px_bench_allocate(n_ranks, sizeof(int)),
        .requests = px_bench_allocate(2 * n_ranks, sizeof(MPI_Request)),
        .statuses = px_bench_allocate(2 * n_ranks, sizeof(MPI_Status)),
        .inbox = px_bench_allocate(px_script_has_channels(script) ? script->inbox_bytes : 0, 1),
        .arrivals = px_bench_allocate(n_ranks, sizeof(arrival)),
    };
    return plain;
}

px_plain *px_plain_start(px_bench *bench, const px_script *script,
                         px_variant variants[PX_PLAIN_WAYS])
{
    static const way ways[PX_PLAIN_WAYS] = {
        {.play.name = "Alltoall, then send", .exchange = alltoall_then_send},
        {.play.name = "Alltoall, Alltoallv", .exchange = alltoall_then_alltoallv},
        {.play.name = "NBX, then send", .exchange = nbx_then_send},
        {.play.name = "NBX with payload", .exchange = nbx_with_payload}};

    if (!px_bench_all(bench, script->outbox_bytes <= INT_MAX && script->inbox_bytes <= INT_MAX)) {
        px_problem_set(&bench->problem, "a rank moves 2 GiB or more in one round, which plain MPI "
                                        "cannot count; add --no-plain");
        return NULL;
    }
    px_plain *plain = allocate(bench->comm, script);
    for (int i = 0; i < PX_PLAIN_WAYS; i++) {
        way *self = &plain->ways[i];
        *self = ways[i];
        self->plain = plain;
        self->play.script = script;
        if (!px_script_has_channels(script))
            self->play.name = "Irecv, Isend";
        variants[i] = (px_variant){.name = self->play.name, .run = run, .state = self};
    }
    return plain;
}

void px_plain_end(px_plain *plain)
{
    if (!plain)
        return;
    free(plain->send_counts);
    free(plain->send_offsets);
    free(plain->recv_counts);
    free(plain->recv_offsets);
    free(plain->requests);
    free(plain->statuses);
    free(plain->inbox);
    free(plain->arrivals);
    free(plain);
}
