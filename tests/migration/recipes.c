/* The C recipes of doc/migration.md, against the MPI code that they replace or a serial sum.
 * page.sh checks that the page shows this code. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#define check ASSERT_OK

enum { MOST_RANKS = 8, OWNED = 7, MOST_SHARED = 4, ENTRIES = OWNED + MOST_RANKS * MOST_SHARED };

static pexch_context *small_context(int link)
{
    ASSERT(test_size <= MOST_RANKS, "the arrays hold %d ranks", MOST_RANKS);
    return test_context("%s", test_links[link]);
}

static double value_at(int rank, int64_t index)
{
    return 1000.0 * (rank + 1) + (double)index;
}

static void assert_same(const double *got, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ASSERT(got[i] == expected[i], "entry %zu is %g, not %g", i, got[i], expected[i]);
}

/* ---- Counts, then data ---- */

static int count_between(int source, int destination)
{
    return (2 * source + destination + 1) % (MOST_SHARED + 1);
}

static size_t exchange_by_mpi(MPI_Comm comm, const double *send, double *recv)
{
    int send_counts[MOST_RANKS] = {0}, recv_counts[MOST_RANKS];
    int send_at[MOST_RANKS + 1] = {0}, recv_at[MOST_RANKS + 1] = {0};
    for (int rank = 0; rank < test_size; rank++)
        send_counts[rank] = count_between(test_rank, rank);
    MPI_Alltoall(send_counts, 1, MPI_INT, recv_counts, 1, MPI_INT, comm);
    for (int rank = 0; rank < test_size; rank++) {
        send_at[rank + 1] = send_at[rank] + send_counts[rank];
        recv_at[rank + 1] = recv_at[rank] + recv_counts[rank];
    }
    MPI_Alltoallv(send, send_counts, send_at, MPI_DOUBLE, recv, recv_counts, recv_at, MPI_DOUBLE,
                  comm);
    return recv_at[test_size];
}

START_TEST(a_dense_exchange_replaces_alltoallv)
{
    pexch_context *context = small_context(_i);
    pexch_channel *channel = NULL;
    check(pexch_channel_create(context, NULL, &channel));
    double send[ENTRIES], recv[ENTRIES], expected[ENTRIES];
    size_t send_counts[MOST_RANKS], total = 0;
    for (int i = 0; i < ENTRIES; i++)
        send[i] = value_at(test_rank, i);
    for (int rank = 0; rank < test_size; rank++)
        send_counts[rank] = count_between(test_rank, rank);

    check(pexch_exchange_dense(channel, send, send_counts, sizeof(double), NULL));
    check(pexch_received_copy(channel, NULL, 0, &total));
    check(pexch_received_copy(channel, recv, total, NULL));

    ck_assert_uint_eq(total, exchange_by_mpi(MPI_COMM_WORLD, send, expected));
    assert_same(recv, expected, total);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* ---- Isend and Irecv ---- */

typedef struct peer {
    int rank, n_send, n_recv;
    int64_t send[MOST_SHARED], recv[MOST_SHARED];
    double out[MOST_SHARED], in[MOST_SHARED];
} peer;

/* All ranks, the own one too, in falling order. The ghosts of different peers are interleaved. */
static int find_peers(peer *peers)
{
    for (int i = 0; i < test_size; i++) {
        const int rank = test_size - 1 - i;
        peers[i] = (peer){.rank = rank,
                          .n_send = count_between(test_rank, rank),
                          .n_recv = count_between(rank, test_rank)};
        for (int k = 0; k < MOST_SHARED; k++) {
            peers[i].send[k] = (3 * k + rank) % OWNED;
            peers[i].recv[k] = OWNED + k * test_size + i;
        }
    }
    return test_size;
}

static void lists_by_mpi(MPI_Comm comm, peer *peers, int n_peers, double *u)
{
    MPI_Request requests[2 * MOST_RANKS];
    MPI_Status statuses[2 * MOST_RANKS];
    int n_requests = 0;
    for (peer *p = peers; p < peers + n_peers; p++) {
        MPI_Irecv(p->in, p->n_recv, MPI_DOUBLE, p->rank, 0, comm, &requests[n_requests++]);
        for (int k = 0; k < p->n_send; k++)
            p->out[k] = u[p->send[k]];
        MPI_Isend(p->out, p->n_send, MPI_DOUBLE, p->rank, 0, comm, &requests[n_requests++]);
    }
    MPI_Waitall(n_requests, requests, statuses);
    for (peer *p = peers; p < peers + n_peers; p++)
        for (int k = 0; k < p->n_recv; k++)
            u[p->recv[k]] = p->in[k];
}

START_TEST(index_lists_replace_isend_and_irecv)
{
    pexch_context *context = small_context(_i);
    peer peers[MOST_RANKS];
    const int n_peers = find_peers(peers);
    double u[ENTRIES], expected[ENTRIES];
    for (int i = 0; i < ENTRIES; i++)
        u[i] = expected[i] = value_at(test_rank, i);
    lists_by_mpi(MPI_COMM_WORLD, peers, n_peers, expected);

    pexch_index_list sends[MOST_RANKS], recvs[MOST_RANKS];
    pexch_plan *plan = NULL;
    pexch_request *request = NULL;
    for (int i = 0; i < n_peers; i++) {
        sends[i] = (pexch_index_list){peers[i].rank, peers[i].send, NULL, peers[i].n_send};
        recvs[i] = (pexch_index_list){peers[i].rank, peers[i].recv, NULL, peers[i].n_recv};
    }
    check(pexch_plan_create_lists(context, "halo", sends, n_peers, recvs, n_peers, &plan));

    const pexch_field field = {.data = u, .type = PEXCH_DOUBLE, .components = 1};
    check(pexch_plan_update(plan, &field, 1, &request));
    check(pexch_wait(&request));

    assert_same(u, expected, ENTRIES);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* ---- Sendrecv ---- */

enum { NX = 4, NY = 3, WALL = -1 };

static void grid_by_mpi(MPI_Comm cart, double u[NY + 2][NX + 2])
{
    double out[NY], in[NY];
    int from, to;
    for (int step = -1; step <= 1; step += 2) {
        MPI_Cart_shift(cart, 0, step, &from, &to);
        for (int j = 0; j < NY; j++)
            out[j] = u[j + 1][step > 0 ? NX : 1];
        MPI_Sendrecv(out, NY, MPI_DOUBLE, to, 0, in, NY, MPI_DOUBLE, from, 0, cart,
                     MPI_STATUS_IGNORE);
        for (int j = 0; j < NY && from != MPI_PROC_NULL; j++)
            u[j + 1][step > 0 ? 0 : NX + 1] = in[j];
    }
    for (int step = -1; step <= 1; step += 2) {
        MPI_Cart_shift(cart, 1, step, &from, &to);
        MPI_Sendrecv(u[step > 0 ? NY : 1], NX + 2, MPI_DOUBLE, to, 0, u[step > 0 ? 0 : NY + 1],
                     NX + 2, MPI_DOUBLE, from, 0, cart, MPI_STATUS_IGNORE);
    }
}

static void grid_by_pexch(pexch_context *context, MPI_Comm cart, double u[NY + 2][NX + 2])
{
    pexch_plan *plan = NULL;
    int parts[2], periods[2], at[2];
    MPI_Cart_get(cart, 2, parts, periods, at);
    const int64_t nx = NX, ny = NY;
    const pexch_grid grid = {.dims = 2,
                             .extent = {parts[0] * nx, parts[1] * ny},
                             .ghost_low = {1, 1},
                             .ghost_high = {1, 1},
                             .periodic = {periods[0], periods[1]}};
    const pexch_block block = {.start = {at[0] * nx, at[1] * ny}, .extent = {nx, ny}};
    check(pexch_plan_create_grid(context, "halo", &grid, &block, 1, &plan));

    const pexch_field field = {.data = u, .type = PEXCH_DOUBLE, .components = 1};
    check(pexch_plan_update(plan, &field, 1, NULL));
    pexch_plan_destroy(plan);
}

START_TEST(a_grid_replaces_sendrecv)
{
    pexch_context *context = small_context(TEST_LINK_NODES_OF_2);
    int parts[2] = {0, 0};
    MPI_Comm cart;
    MPI_Dims_create(test_size, 2, parts);
    MPI_Cart_create(MPI_COMM_WORLD, 2, parts, (int[]){_i & 1, _i >> 1}, 0, &cart);
    double u[NY + 2][NX + 2], expected[NY + 2][NX + 2];
    for (int j = 0; j < NY + 2; j++)
        for (int i = 0; i < NX + 2; i++) {
            const bool owned = i >= 1 && i <= NX && j >= 1 && j <= NY;
            u[j][i] = expected[j][i] = owned ? value_at(test_rank, 10 * j + i) : WALL;
        }
    grid_by_mpi(cart, expected);
    grid_by_pexch(context, cart, u);
    for (int j = 0; j < NY + 2; j++)
        assert_same(u[j], expected[j], NX + 2);
    MPI_Comm_free(&cart);
    pexch_context_destroy(context);
}
END_TEST

/* ---- A star forest ---- */

enum { LEAVES = 9 };

typedef struct node {
    int rank, index;
} node;

/* Some roots have several leaves, on their own rank too, and the last of each rank has none. */
static node root_of(int rank, int leaf)
{
    uint64_t seed = test_seed(1, rank, leaf);
    const int owner = (int)test_below(&seed, test_size);
    return (node){owner, (int)test_below(&seed, OWNED - 1)};
}

START_TEST(a_repartition_replaces_a_star_forest)
{
    pexch_context *context = small_context(_i);
    const int rank = test_rank, nroots = OWNED, nleaves = LEAVES;
    node iremote[LEAVES];
    double rootdata[OWNED], leafdata[LEAVES], sums[MOST_RANKS][OWNED];
    for (int owner = 0; owner < MOST_RANKS; owner++)
        for (int i = 0; i < OWNED; i++)
            sums[owner][i] = value_at(owner, i);
    memcpy(rootdata, sums[rank], sizeof rootdata);
    for (int holder = 0; holder < test_size; holder++)
        for (int k = 0; k < LEAVES; k++)
            sums[root_of(holder, k).rank][root_of(holder, k).index] += value_at(holder, 100 + k);
    for (int k = 0; k < LEAVES; k++) {
        iremote[k] = root_of(rank, k);
        leafdata[k] = value_at(rank, 100 + k);
    }

    int64_t root_ids[OWNED], leaf_ids[LEAVES];
    pexch_plan *plan = NULL;
    for (int i = 0; i < nroots; i++)
        root_ids[i] = ((int64_t)rank << 32) + i;
    for (int k = 0; k < nleaves; k++)
        leaf_ids[k] = ((int64_t)iremote[k].rank << 32) + iremote[k].index;
    check(pexch_plan_create_repartition(context, "sf", root_ids, nroots, leaf_ids, nleaves, &plan));

    const pexch_field roots = {.data = rootdata, .type = PEXCH_DOUBLE, .components = 1};
    const pexch_field leaves = {.data = leafdata, .type = PEXCH_DOUBLE, .components = 1};
    check(pexch_plan_accumulate_backward(plan, &leaves, &roots, 1, PEXCH_SUM, NULL));
    assert_same(rootdata, sums[rank], OWNED);
    for (int k = 0; k < LEAVES; k++)
        ASSERT(leafdata[k] == value_at(rank, 100 + k), "the reduction changed leaf %d", k);

    check(pexch_plan_forward(plan, &roots, &leaves, 1, NULL));
    for (int k = 0; k < LEAVES; k++)
        assert_same(&leafdata[k], &sums[iremote[k].rank][iremote[k].index], 1);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    enum { BOTH_ROUTES = TEST_LINK_MPI + 1, PERIODICITIES = 4 };
    test_add_loop(a_dense_exchange_replaces_alltoallv, BOTH_ROUTES);
    test_add_loop(index_lists_replace_isend_and_irecv, BOTH_ROUTES);
    test_add_loop(a_grid_replaces_sendrecv, PERIODICITIES);
    test_add_loop(a_repartition_replaces_a_star_forest, BOTH_ROUTES);
    return test_main(argc, argv, "1 2 6");
}
