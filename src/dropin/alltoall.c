/* MPI_Alltoall, MPI_Alltoallv and MPI_Allgather as one exchange of known sizes.
 *
 * Ranks may use different types for the same bytes. So a type with gaps is no reason to pass a call
 * on: its rank packs it, and still takes part.
 *
 * MPIs also accept a receive count above what is sent, and each fills the spare room in its own
 * way. So such a call goes to MPI, and all ranks must learn of it. */
#include "dropin/collectives.h"
#include "dropin/comms.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A longer block is faster in MPI if it must be staged, or if little comes back. */
    LONGEST_ALWAYS_FASTER = 128 * 1024,
    /* With more ranks MPI combines short blocks, and so sends far fewer messages than pairs. */
    MOST_RANKS_FOR_SHORT_BLOCKS = 16,
    LONGEST_SHORT_BLOCK = 256
};

typedef struct side {
    const px_blocks *blocks;
    px_type_shape shape;
    MPI_Count shift;    /* added to each displacement */
    size_t total_bytes; /* of all blocks */
    bool is_staged;     /* its blocks pass through a packed copy */
} side;

static inline size_t bytes_of(const side *self, int rank)
{
    return (size_t)(px_block_count(self->blocks, rank) * self->shape.size);
}

static inline char *block_of(const side *self, int rank)
{
    const MPI_Count displacement = px_block_displacement(self->blocks, rank) + self->shift;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM, which is NULL */
    return (char *)((uintptr_t)self->blocks->buffer +
                    (uintptr_t)(displacement * self->shape.extent));
}

/* False if MPI will refuse the arguments. other, the side described before, may be NULL. */
static inline bool describe(side *self, const px_blocks *blocks, int n_ranks, const side *other)
{
    *self = (side){.blocks = blocks};
    if (blocks->type == MPI_DATATYPE_NULL || blocks->buffer == MPI_IN_PLACE)
        return false;
    self->shape =
        other && other->blocks->type == blocks->type ? other->shape : px_shape_of(blocks->type);
    self->is_staged = !self->shape.is_dense;
    for (int rank = 0; rank < n_ranks; rank++) {
        if (px_block_count(blocks, rank) < 0)
            return false;
        self->total_bytes += bytes_of(self, rank);
    }
    return blocks->buffer || self->total_bytes == 0 || !self->shape.is_dense;
}

/* Packs or unpacks all of a side's blocks, which follow each other in staged. */
static int convert(const px_comm *state, const side *self, char *staged, bool packs)
{
    const px_blocks *blocks = self->blocks;
    /* Regular blocks are one array, or all the same block. */
    const bool is_regular = !blocks->counts && !blocks->large_counts;
    const MPI_Count n_joined = is_regular && blocks->step > 0 ? state->size : 1;
    int result = MPI_SUCCESS;
    for (int rank = 0; rank < (is_regular ? 1 : state->size) && result == MPI_SUCCESS; rank++) {
        const MPI_Count count = n_joined * px_block_count(blocks, rank);
        result = px_convert(block_of(self, rank), count, blocks->type, self->shape, staged,
                            state->comm, packs);
        staged += count * self->shape.size;
    }
    return result;
}

static void list_blocks(const px_comm *state, const side *out, const side *in, char *packed,
                        char *arriving, bool has_one_block)
{
    for (int rank = 0; rank < state->size; rank++) {
        const size_t sent = bytes_of(out, rank), received = bytes_of(in, rank);
        state->sends[rank] =
            (pexch_message){rank, out->is_staged ? packed : block_of(out, rank), sent};
        state->recvs[rank] =
            (pexch_slot){rank, in->is_staged ? arriving : block_of(in, rank), received};
        packed += out->is_staged && !has_one_block ? sent : 0;
        arriving += in->is_staged ? received : 0;
    }
}

static pexch_status exchange(px_comm *state)
{
    pexch_message *own = &state->sends[state->rank];
    pexch_slot *slot = &state->recvs[state->rank];
    if (own->count > 0 && own->data != slot->data)
        memcpy(slot->data, own->data, own->count);
    const size_t count = (size_t)state->size - 1;
    *own = state->sends[count];
    *slot = state->recvs[count];
    px_inside = true;
    const pexch_status status =
        pexch_exchange_buf(state->context, state->sends, count, state->recvs, count, 1, 0, NULL);
    px_inside = false;
    return status;
}

/* Takes the place of exchange, and makes it fail on all ranks, as a negative tag does. */
static pexch_status spoil_exchange(px_comm *state)
{
    char unused = 0;
    for (int rank = 0; rank < state->size; rank++) {
        state->sends[rank] = (pexch_message){rank, &unused, rank != state->rank};
        state->recvs[rank] = (pexch_slot){rank, &unused, rank != state->rank};
    }
    const size_t count = (size_t)state->size;
    px_inside = true;
    const pexch_status status =
        pexch_exchange_buf(state->context, state->sends, count, state->recvs, count, 1, -1, NULL);
    px_inside = false;
    return status;
}

/* In a regular collective every rank hears from every other. So unless all blocks have one size,
 * the exchange fails everywhere. */
static px_verdict end_exchange(px_comm *state, px_mpi_call call, pexch_status status, int *result)
{
    if (call != PX_CALL_Alltoallv &&
        (status == PEXCH_ERR_MISMATCH || status == PEXCH_ERR_ARGUMENT)) {
        state->has_roomy_blocks = true;
        return PX_UNEQUAL_SIZES;
    }
    *result = px_comm_end_call(state, call, status);
    return PX_TAKEN_OVER;
}

static px_verdict run(px_comm *state, px_mpi_call call, const side *out, const side *in,
                      int *result)
{
    const bool has_one_block = call == PX_CALL_Allgather;
    const size_t packed_bytes = !out->is_staged ? 0
                                : has_one_block ? bytes_of(out, 0)
                                                : out->total_bytes;
    const size_t staged_bytes = packed_bytes + (in->is_staged ? in->total_bytes : 0);
    char few[4096];
    char *staged = staged_bytes <= sizeof few ? few : malloc(staged_bytes);
    if (!staged) {
        PMPI_Comm_call_errhandler(state->comm, MPI_ERR_NO_MEM);
        *result = MPI_ERR_NO_MEM;
        return PX_TAKEN_OVER;
    }
    list_blocks(state, out, in, staged, staged + packed_bytes, has_one_block);
    px_verdict verdict = PX_TAKEN_OVER;
    *result = out->is_staged ? convert(state, out, staged, true) : MPI_SUCCESS;
    if (*result == MPI_SUCCESS)
        verdict = end_exchange(state, call, exchange(state), result);
    if (verdict == PX_TAKEN_OVER && *result == MPI_SUCCESS && in->is_staged)
        *result = convert(state, in, staged + packed_bytes, false);
    if (staged != few)
        free(staged);
    return verdict;
}

/* Only the blocks of a regular collective have a size that all ranks know. */
static px_verdict judge_size(const px_comm *state, px_mpi_call call, size_t bytes)
{
    if (call == PX_CALL_Alltoallv)
        return PX_TAKEN_OVER;
    if (bytes == 0)
        return PX_EMPTY;
    const bool mpi_combines = state->size > MOST_RANKS_FOR_SHORT_BLOCKS &&
                              (bytes <= LONGEST_SHORT_BLOCK || call == PX_CALL_Allgather);
    return px_job.takes_always || !mpi_combines ? PX_TAKEN_OVER : PX_OTHER_SIZE;
}

static bool is_slow(const px_comm *state, const side *out, const side *in)
{
    if (out->total_bytes <= LONGEST_ALWAYS_FASTER && in->total_bytes <= LONGEST_ALWAYS_FASTER)
        return false;
    for (int rank = 0; rank < state->size; rank++) {
        const size_t sent = bytes_of(out, rank), received = bytes_of(in, rank);
        if ((sent > LONGEST_ALWAYS_FASTER && (out->is_staged || received < sent / 2)) ||
            (received > LONGEST_ALWAYS_FASTER && in->is_staged))
            return true;
    }
    return false;
}

static inline uint64_t hash_block(int source, int destination, size_t bytes)
{
    uint64_t hash =
        ((uint64_t)source << 32 | (uint64_t)destination) * UINT64_C(0x9e3779b97f4a7c15) + bytes;
    hash = (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
    return (hash ^ hash >> 29) * UINT64_C(0x94d049bb133111eb);
}

/* Collective. Agrees on what only some ranks know of their blocks. The hashes of all that are sent
 * and all that are expected cancel only if each pair of ranks has the same size in mind. */
static pexch_status judge_blocks(px_comm *state, const side *out, const side *in,
                                 px_verdict *verdict)
{
    enum { IMBALANCE, SLOW_RANKS, COUNT };
    uint64_t sums[COUNT] = {[SLOW_RANKS] = !px_job.takes_always && is_slow(state, out, in)};
    for (int rank = 0; rank < state->size; rank++)
        sums[IMBALANCE] += hash_block(state->rank, rank, bytes_of(out, rank)) -
                           hash_block(rank, state->rank, bytes_of(in, rank));
    px_inside = true;
    const pexch_status status =
        pexch_allreduce(state->context, sums, sums, COUNT, PEXCH_UINT64, PEXCH_SUM, NULL);
    px_inside = false;
    *verdict = sums[IMBALANCE]    ? PX_UNEQUAL_SIZES
               : sums[SLOW_RANKS] ? PX_OTHER_LAYOUT
                                  : PX_TAKEN_OVER;
    return status;
}

px_verdict px_alltoall(px_mpi_call call, const px_blocks *sent, const px_blocks *received,
                       MPI_Comm comm, int *result)
{
    px_verdict verdict;
    px_comm *state = px_comm_for(call, comm, &verdict);
    if (!state)
        return verdict;
    side out, in;
    if (!describe(&in, received, state->size, NULL))
        return PX_BAD_ARGUMENT;
    px_blocks own_block;
    if (sent->buffer != MPI_IN_PLACE) {
        if (!describe(&out, sent, state->size, &in))
            return PX_BAD_ARGUMENT;
        out.is_staged |= sent->buffer == received->buffer;
    } else if (call == PX_CALL_Allgather) {
        own_block = (px_blocks){
            .buffer = received->buffer, .type = received->type, .count = received->count};
        out = in;
        out.blocks = &own_block;
        out.shift = state->rank * received->count;
    } else {
        out = in;
        out.is_staged = true;
    }
    if ((verdict = judge_size(state, call, bytes_of(&in, 0))) != PX_TAKEN_OVER ||
        (verdict = px_comm_count_call(state)) != PX_TAKEN_OVER)
        return verdict;
    /* Short regular blocks need no round of their own, until one such call has failed. */
    if (call == PX_CALL_Alltoallv || bytes_of(&in, 0) > LONGEST_ALWAYS_FASTER ||
        state->has_roomy_blocks) {
        const pexch_status status = judge_blocks(state, &out, &in, &verdict);
        if (status != PEXCH_OK) {
            *result = px_comm_raise(state, call, status);
            return PX_TAKEN_OVER;
        }
    } else if (bytes_of(&out, 0) != bytes_of(&in, 0)) {
        return end_exchange(state, call, spoil_exchange(state), result);
    }
    return verdict == PX_TAKEN_OVER ? run(state, call, &out, &in, result) : verdict;
}
