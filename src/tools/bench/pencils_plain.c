/* The transpose of pencils in plain MPI. */
#include "tools/bench/pencils.h"

#include <stdlib.h>
#include <string.h>

/* What this rank exchanges with a member of its row: the member's range of x in from, which is also
 * its range of y in to. Both directions have the same count. */
typedef struct piece {
    int member;
    size_t first, share;
    size_t offset; /* in the buffers */
    int count;
} piece;

static piece piece_of(const px_pencils *pencils, int member)
{
    size_t first = px_part_start(pencils->side, member, pencils->n_members);
    size_t share = px_part_length(pencils->side, member, pencils->n_members);
    size_t n_lines = pencils->share * pencils->depth;
    return (piece){member, first, share, first * n_lines, (int)(share * n_lines)};
}

typedef struct expert {
    px_pencils *pencils;
    int n_peers;
    piece *peers; /* from the next member on, so that not all start with the same */
    double *outgoing, *incoming;
    MPI_Request *requests; /* the receives, then the sends */
    MPI_Status *statuses;
} expert;

static void copy_lines(double *to, size_t to_pitch, const double *from, size_t from_pitch,
                       size_t length, size_t n_lines)
{
    for (size_t line = 0; line < n_lines; line++, to += to_pitch, from += from_pitch)
        memcpy(to, from, length * sizeof *to);
}

static void pack(const expert *self, const piece *peer)
{
    const px_pencils *pencils = self->pencils;
    copy_lines(self->outgoing + peer->offset, peer->share, pencils->from + peer->first,
               pencils->side, peer->share, pencils->share * pencils->depth);
}

static void copy_own_share(const px_pencils *pencils)
{
    size_t share = pencils->share;
    size_t plane = pencils->side * share;
    for (size_t z = 0; z < pencils->depth; z++)
        copy_lines(pencils->to + z * plane + pencils->first * share, share,
                   pencils->from + z * plane + pencils->first, pencils->side, share, share);
}

/* A peer's lines lie together in each plane, so they take one copy. */
static void unpack(const expert *self, const piece *peer)
{
    const px_pencils *pencils = self->pencils;
    size_t band = pencils->share * peer->share;
    copy_lines(pencils->to + peer->first * pencils->share, pencils->side * pencils->share,
               self->incoming + peer->offset, band, band, pencils->depth);
}

static void run_expert(void *state)
{
    const expert *self = state;
    MPI_Comm row = self->pencils->row;
    MPI_Request *sends = self->requests + self->n_peers;
    for (int i = 0; i < self->n_peers; i++) {
        const piece *peer = &self->peers[i];
        MPI_Irecv(self->incoming + peer->offset, peer->count, MPI_DOUBLE, peer->member, 0, row,
                  &self->requests[i]);
    }
    for (int i = 0; i < self->n_peers; i++) {
        const piece *peer = &self->peers[i];
        pack(self, peer);
        MPI_Isend(self->outgoing + peer->offset, peer->count, MPI_DOUBLE, peer->member, 0, row,
                  &sends[i]);
    }
    copy_own_share(self->pencils);
    for (int i = 0; i < self->n_peers; i++) {
        int arrived = 0;
        MPI_Waitany(self->n_peers, self->requests, &arrived, self->statuses);
        unpack(self, &self->peers[arrived]);
    }
    MPI_Waitall(self->n_peers, sends, self->statuses);
    self->pencils->is_reordered = false;
}

static void destroy_expert(void *state)
{
    expert *self = state;
    free(self->peers);
    free(self->outgoing);
    free(self->incoming);
    free(self->requests);
    free(self->statuses);
    free(self);
}

px_updater px_pencils_expert(px_pencils *pencils)
{
    size_t n_members = (size_t)pencils->n_members;
    size_t volume = pencils->side * pencils->share * pencils->depth;
    expert *self = px_bench_allocate(1, sizeof *self);
    *self = (expert){.pencils = pencils,
                     .n_peers = pencils->n_members - 1,
                     .peers = px_bench_allocate(n_members, sizeof(piece)),
                     .outgoing = px_bench_allocate(volume, sizeof(double)),
                     .incoming = px_bench_allocate(volume, sizeof(double)),
                     .requests = px_bench_allocate(2 * n_members, sizeof(MPI_Request)),
                     .statuses = px_bench_allocate(n_members, sizeof(MPI_Status))};
    for (int i = 0; i < self->n_peers; i++)
        self->peers[i] = piece_of(pencils, (pencils->member + 1 + i) % pencils->n_members);
    return (px_updater){"the expert's version", run_expert, destroy_expert, self};
}

typedef struct typed {
    px_pencils *pencils;
    int *ones, *zeros;
    MPI_Datatype *sent, *received;
} typed;

static void run_alltoallw(void *state)
{
    const typed *self = state;
    px_pencils *pencils = self->pencils;
    MPI_Alltoallw(pencils->from, self->ones, self->zeros, self->sent, pencils->to, self->ones,
                  self->zeros, self->received, pencils->row);
    pencils->is_reordered = false;
}

static void destroy_alltoallw(void *state)
{
    typed *self = state;
    for (int member = 0; member < self->pencils->n_members; member++) {
        MPI_Type_free(&self->sent[member]);
        MPI_Type_free(&self->received[member]);
    }
    free(self->ones);
    free(self->zeros);
    free(self->sent);
    free(self->received);
    free(self);
}

/* The piece within a pencil that lies along this axis. */
static MPI_Datatype subarray(const px_pencils *pencils, int axis, piece part)
{
    int sizes[3] = {(int)pencils->share, (int)pencils->share, (int)pencils->depth};
    int lengths[3] = {sizes[0], sizes[1], sizes[2]};
    int starts[3] = {0};
    sizes[axis] = (int)pencils->side;
    lengths[axis] = (int)part.share;
    starts[axis] = (int)part.first;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(3, sizes, lengths, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

px_updater px_pencils_alltoallw(px_pencils *pencils)
{
    size_t n_members = (size_t)pencils->n_members;
    typed *self = px_bench_allocate(1, sizeof *self);
    *self = (typed){.pencils = pencils,
                    .ones = px_bench_allocate(n_members, sizeof(int)),
                    .zeros = px_bench_allocate(n_members, sizeof(int)),
                    .sent = px_bench_allocate(n_members, sizeof(MPI_Datatype)),
                    .received = px_bench_allocate(n_members, sizeof(MPI_Datatype))};
    for (int member = 0; member < pencils->n_members; member++) {
        self->ones[member] = 1;
        self->sent[member] = subarray(pencils, 0, piece_of(pencils, member));
        self->received[member] = subarray(pencils, 1, piece_of(pencils, member));
    }
    return (px_updater){"MPI_Alltoallw", run_alltoallw, destroy_alltoallw, self};
}
