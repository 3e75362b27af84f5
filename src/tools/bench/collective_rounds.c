/* Only a sender knows its count, so plain MPI sends the length and then the data. */
#include "tools/bench/collective_rounds.h"

#include "tools/bench/stamp.h"

static bool is_root(const px_round *round)
{
    return round->rank == round->root;
}

static double *write_own(const px_round *round)
{
    px_stamp(round->own, round->count, round->stamp + round->rank);
    return round->own;
}

static bool holds(const px_round *round, const double *values, size_t count, int rank)
{
    return count == round->count && px_is_stamped(values, count, round->stamp + rank);
}

static bool holds_sum(const px_round *round)
{
    double n_ranks = round->n_ranks;
    return px_is_stamped(round->all, round->count, n_ranks * (round->stamp + (n_ranks - 1) / 2));
}

static bool mpi_allreduce(px_round *round)
{
    MPI_Allreduce(write_own(round), round->all, (int)round->count, MPI_DOUBLE, MPI_SUM,
                  round->comm);
    return holds_sum(round);
}

static bool our_allreduce(px_round *round)
{
    px_must(pexch_allreduce(round->context, write_own(round), round->all, round->count,
                            PEXCH_DOUBLE, PEXCH_SUM, NULL));
    return holds_sum(round);
}

static bool mpi_reduce(px_round *round)
{
    MPI_Reduce(write_own(round), round->all, (int)round->count, MPI_DOUBLE, MPI_SUM, round->root,
               round->comm);
    return !is_root(round) || holds_sum(round);
}

static bool our_reduce(px_round *round)
{
    px_must(pexch_reduce(round->context, round->root, write_own(round), round->all, round->count,
                         PEXCH_DOUBLE, PEXCH_SUM, NULL));
    return !is_root(round) || holds_sum(round);
}

static bool received_from_root(const px_round *round, int stamped_for)
{
    pexch_message message = pexch_received_from(round->channel, round->root);
    return holds(round, message.data, message.count, stamped_for);
}

static bool mpi_bcast(px_round *round)
{
    int count = is_root(round) ? (int)round->count : 0;
    double *data = is_root(round) ? write_own(round) : round->own;
    MPI_Bcast(&count, 1, MPI_INT, round->root, round->comm);
    MPI_Bcast(data, count, MPI_DOUBLE, round->root, round->comm);
    return holds(round, data, (size_t)count, round->root);
}

static bool our_bcast(px_round *round)
{
    const double *data = is_root(round) ? write_own(round) : NULL;
    px_must(pexch_bcast(round->channel, round->root, data, round->count, sizeof *data, NULL));
    return received_from_root(round, round->root);
}

static void find_starts(const px_round *round)
{
    for (int rank = 1; rank < round->n_ranks; rank++)
        round->starts[rank] = round->starts[rank - 1] + round->counts[rank - 1];
}

static bool holds_all(const px_round *round)
{
    for (int rank = 0; rank < round->n_ranks; rank++)
        if (!holds(round, round->all + round->starts[rank], (size_t)round->counts[rank], rank))
            return false;
    return true;
}

static bool received_all(const px_round *round)
{
    const pexch_message *messages = NULL;
    if (pexch_received(round->channel, &messages) != (size_t)round->n_ranks)
        return false;
    for (int rank = 0; rank < round->n_ranks; rank++)
        if (!holds(round, messages[rank].data, messages[rank].count, rank))
            return false;
    return true;
}

static bool mpi_gather(px_round *round)
{
    int count = (int)round->count;
    const double *data = write_own(round);
    MPI_Gather(&count, 1, MPI_INT, round->counts, 1, MPI_INT, round->root, round->comm);
    if (is_root(round))
        find_starts(round);
    MPI_Gatherv(data, count, MPI_DOUBLE, round->all, round->counts, round->starts, MPI_DOUBLE,
                round->root, round->comm);
    return !is_root(round) || holds_all(round);
}

static bool our_gather(px_round *round)
{
    px_must(pexch_gather(round->channel, round->root, write_own(round), round->count,
                         sizeof(double), NULL));
    return !is_root(round) || received_all(round);
}

static bool mpi_allgather(px_round *round)
{
    int count = (int)round->count;
    const double *data = write_own(round);
    MPI_Allgather(&count, 1, MPI_INT, round->counts, 1, MPI_INT, round->comm);
    find_starts(round);
    MPI_Allgatherv(data, count, MPI_DOUBLE, round->all, round->counts, round->starts, MPI_DOUBLE,
                   round->comm);
    return holds_all(round);
}

static bool our_allgather(px_round *round)
{
    px_must(pexch_allgather(round->channel, write_own(round), round->count, sizeof(double), NULL));
    return received_all(round);
}

static const double *write_part(const px_round *round, int rank)
{
    double *part = round->all + (size_t)rank * round->count;
    px_stamp(part, round->count, round->stamp + rank);
    return part;
}

static bool mpi_scatter(px_round *round)
{
    for (int rank = 0; is_root(round) && rank < round->n_ranks; rank++) {
        round->starts[rank] = (int)(write_part(round, rank) - round->all);
        round->counts[rank] = (int)round->count;
    }
    int count = 0;
    MPI_Scatter(round->counts, 1, MPI_INT, &count, 1, MPI_INT, round->root, round->comm);
    /* The root reads its own part where it lies. */
    MPI_Scatterv(round->all, round->counts, round->starts, MPI_DOUBLE,
                 is_root(round) ? MPI_IN_PLACE : round->own, count, MPI_DOUBLE, round->root,
                 round->comm);
    const double *part = is_root(round) ? round->all + round->starts[round->rank] : round->own;
    return holds(round, part, (size_t)count, round->rank);
}

static bool our_scatter(px_round *round)
{
    /* Here too the root reads its own part where it lies, and so lists none for itself. */
    size_t n_sends = 0;
    const double *own = NULL;
    for (int rank = 0; is_root(round) && rank < round->n_ranks; rank++) {
        const double *part = write_part(round, rank);
        if (rank == round->rank)
            own = part;
        else
            round->sends[n_sends++] = (pexch_message){rank, part, round->count};
    }
    px_must(
        pexch_scatter(round->channel, round->root, round->sends, n_sends, sizeof(double), NULL));
    return own ? holds(round, own, round->count, round->rank)
               : received_from_root(round, round->rank);
}

const px_collective px_collectives[] = {{"allreduce", mpi_allreduce, our_allreduce, 8, 3.2},
                                        {"reduce", mpi_reduce, our_reduce, 0, 0},
                                        {"bcast", mpi_bcast, our_bcast, 512, 1.5},
                                        {"gather", mpi_gather, our_gather, 512, 1.5},
                                        {"allgather", mpi_allgather, our_allgather, 512, 1.5},
                                        {"scatter", mpi_scatter, our_scatter, 0, 0},
                                        {0}};
