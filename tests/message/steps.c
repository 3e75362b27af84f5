/* Plays the steps of a consensus in one process, for layouts that no job here could have. */
#include "support/support.h"

#include "message/steps.h"

#include <stdlib.h>

enum { MOST_RANKS = 2100 };

/* A value stands for the ranks that it is made of, and for the order in which they were added. */
typedef struct value {
    int n_ranks;
    uint64_t sum_of_ranks, order;
} value;

static value value_of(int rank)
{
    return (value){1, test_seed(1, (uint64_t)rank, 0), test_seed(2, (uint64_t)rank, 0)};
}

static value add(value left, value right)
{
    return (value){left.n_ranks + right.n_ranks, left.sum_of_ranks + right.sum_of_ranks,
                   test_seed(3, left.order, right.order)};
}

/* As MPICH describes its recursive doubling. Overwrites the values. */
static value add_pairwise(value *values, int count)
{
    int width = 1;
    while (2 * width <= count)
        width *= 2;
    for (int i = 0, n_pairs = count - width; i < width; i++)
        values[i] = i < n_pairs ? add(values[i + i], values[i + i + 1]) : values[i + n_pairs];
    for (int distance = 1; distance < width; distance *= 2)
        for (int i = 0; i < width; i += 2 * distance)
            values[i] = add(values[i], values[i + distance]);
    return values[0];
}

typedef struct player {
    px_steps steps;
    const px_consensus_step *step; /* that it has sent for; NULL at the end */
    value value;
    int n_sent, n_unread;
    struct {
        int destination;
        value value;
    } unread[PX_MOST_STEPS + 2 * PX_MOST_OPERANDS];
} player;

static void send_to(player *self, const px_rank_list *list)
{
    for (int i = 0; i < list->count; i++, self->n_sent++, self->n_unread++) {
        self->unread[self->n_unread].destination = list->ranks[i];
        self->unread[self->n_unread].value = self->value;
    }
}

static int find_message(const player *source, int destination)
{
    for (int i = 0; i < source->n_unread; i++)
        if (source->unread[i].destination == destination)
            return i;
    return -1;
}

static bool take_step(player *players, int rank)
{
    player *self = &players[rank];
    const px_consensus_step *step = self->step;
    value operands[PX_MOST_OPERANDS] = {0};
    for (int i = 0; i < step->operands.count; i++)
        if (i != step->own && find_message(&players[step->operands.ranks[i]], rank) < 0)
            return false;
    for (int i = 0; i < step->operands.count; i++) {
        player *source = &players[step->operands.ranks[i]];
        const int at = find_message(source, rank);
        operands[i] = i == step->own ? self->value : source->unread[at].value;
        if (i != step->own)
            source->unread[at] = source->unread[--source->n_unread];
    }
    self->value = add_pairwise(operands, step->operands.count);
    self->step = step == self->steps.last ? NULL : step + 1;
    send_to(self, self->step ? &self->step->destinations : &self->steps.followers);
    return true;
}

typedef struct outcome {
    int most_sent;
    bool is_pairwise;
} outcome;

/* Plays a consensus in which each rank has that leader, and checks that all get the whole sum. */
static outcome play(const int *leaders, int n_ranks, bool shares_memory)
{
    static int map[3 * MOST_RANKS + 1];
    static value values[MOST_RANKS];
    player *players = test_alloc((size_t)n_ranks, sizeof *players);
    px_nodes nodes = {.node_of = map, .members = map + n_ranks, .first = map + n_ranks + n_ranks};
    for (int rank = 0; rank < n_ranks; rank++)
        map[rank] = leaders[rank];
    px_nodes_index(&nodes, 0, n_ranks);
    for (int rank = 0; rank < n_ranks; rank++) {
        nodes.mine = nodes.node_of[rank];
        nodes.my_index = px_node_index_of(&nodes, rank);
        px_steps_lay_out(&players[rank].steps, &nodes, shares_memory);
        players[rank].value = values[rank] = value_of(rank);
        players[rank].step = players[rank].steps.list;
        send_to(&players[rank], &players[rank].step->destinations);
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < n_ranks; rank++)
            moved |= players[rank].step && take_step(players, rank);
    }
    const value whole = add_pairwise(values, n_ranks);
    outcome found = {0, players->value.order == whole.order};
    for (const player *self = players; self < players + n_ranks; self++) {
        ASSERT(!self->step && self->n_unread == 0, "rank %td is stuck or unheard", self - players);
        ASSERT(self->value.n_ranks == n_ranks && self->value.sum_of_ranks == whole.sum_of_ranks &&
                   self->value.order == players->value.order,
               "rank %td has another sum", self - players);
        found.most_sent = self->n_sent > found.most_sent ? self->n_sent : found.most_sent;
    }
    free(players);
    return found;
}

static outcome play_equal_nodes(int n_nodes, int node_size, bool shares_memory)
{
    static int leaders[MOST_RANKS];
    test_note("%d nodes of %d ranks", n_nodes, node_size);
    for (int rank = 0; rank < n_nodes * node_size; rank++)
        leaders[rank] = rank - rank % node_size;
    return play(leaders, n_nodes * node_size, shares_memory);
}

START_TEST(up_to_16_nodes_of_any_size_take_6_messages_a_rank)
{
    for (int size = 1; size <= 128; size++)
        ck_assert_int_le(play_equal_nodes(16, size, true).most_sent, 6);
    for (int n_nodes = 2; n_nodes < 16; n_nodes++)
        ck_assert_int_le(play_equal_nodes(n_nodes, 24, true).most_sent, 6);
}
END_TEST

START_TEST(one_node_or_equal_powers_of_two_add_pairwise)
{
    for (int count = 1; count <= 130; count++) {
        ck_assert(play_equal_nodes(1, count, true).is_pairwise);
        ck_assert(play_equal_nodes(1, count, false).is_pairwise);
        for (int size = 1; size <= 16; size *= 4)
            ck_assert(play_equal_nodes(count, size, true).is_pairwise);
    }
}
END_TEST

START_TEST(uneven_and_scattered_nodes_agree)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t dice = seed;
        const int n_ranks = 1 + (int)test_below(&dice, 300);
        int leaders[300] = {0}, n_nodes = 1;
        test_note("seed %d", (int)seed);
        for (int rank = 1; rank < n_ranks; rank++) {
            const bool leads = test_below(&dice, 2 + seed % 20) == 0;
            leaders[rank] = leads ? rank : leaders[test_below(&dice, (size_t)rank)];
            n_nodes += leads;
        }
        const int most_sent = play(leaders, n_ranks, true).most_sent;
        ASSERT(n_nodes == 1 || n_nodes > 16 || most_sent <= 6, "%d messages", most_sent);
    }
}
END_TEST

int main(int argc, char **argv)
{
    test_add(up_to_16_nodes_of_any_size_take_6_messages_a_rank);
    test_add(one_node_or_equal_powers_of_two_add_pairwise);
    test_add(uneven_and_scattered_nodes_agree);
    return test_main(argc, argv, "1");
}
