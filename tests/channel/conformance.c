/* Every algorithm on every link delivers what MPI_Ialltoallv does. */
#include "support/traffic.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { N_ROUNDS = 96, N_CHANNELS = 4 };

/* One context serves all scenarios, since making it takes longer than they do. */
typedef struct trial {
    pexch_context *context;
    pexch_channel *channels[N_CHANNELS];
    const char *algorithm;
    const traffic_script *script, *neighbor_script;
    bool checked;
    int position;
    uint64_t common, own; /* random states: the same on every rank, and not */
} trial;

static traffic_script scripts[2], neighbor_scripts[2];

/* Not symmetric; and rank 2 declares nobody. */
static bool declared(int source, int destination)
{
    return source == destination || (source != 2 && (destination == (source + 1) % test_size ||
                                                     test_seed(7, source, destination) % 4 == 0));
}

static const traffic_round *next_round(trial *t, const traffic_script *script, const char *scenario)
{
    const int index = t->position++ % script->n_rounds;
    test_note("%s, round %d of the script", scenario, index);
    return &script->rounds[index];
}

static traffic_form any_form(trial *t)
{
    return (traffic_form)test_below(&t->common, TRAFFIC_N_FORMS);
}

static void test_until_done(pexch_request **request)
{
    for (bool done = false; !done; sched_yield())
        ASSERT_OK(pexch_test(request, &done));
    ASSERT(!*request, "a completed request is not NULL");
}

static void changing_patterns(trial *t)
{
    pexch_channel *channel = t->channels[0];
    for (int i = 0; i < test_scaled(40); i++) {
        const traffic_round *round = next_round(t, t->script, __func__);
        traffic_flight flight = traffic_start(channel, round, any_form(t), test_below(&t->own, 2));
        if (test_below(&t->own, 2))
            test_until_done(&flight.request);
        traffic_finish(&flight);

        const char *ran = pexch_channel_algorithm(channel, NULL);
        ASSERT(strcmp(t->algorithm, "auto") == 0 || strcmp(ran, t->algorithm) == 0, "%s ran", ran);
        if (test_below(&t->common, 2)) {
            bool any = !round->any_sent;
            ASSERT_OK(pexch_any_sent(channel, &any));
            ASSERT(any == round->any_sent, "pexch_any_sent says %d", any);
            traffic_compare(channel, round, flight.form);
        }
    }
}

static void channels_in_flight(trial *t)
{
    for (int i = 0; i < test_scaled(5); i++) {
        traffic_flight flights[N_CHANNELS];
        for (int c = 0; c < N_CHANNELS; c++)
            flights[c] = traffic_start(t->channels[c], next_round(t, t->script, __func__),
                                       any_form(t), test_below(&t->own, 8) == 0);
        for (size_t left = N_CHANNELS; left > 0; left--) {
            const size_t pick = test_below(&t->own, left);
            traffic_finish(&flights[pick]);
            flights[pick] = flights[left - 1];
        }
    }
}

static pexch_channel *neighbor_channel(const trial *t)
{
    int *destinations = test_alloc(test_size, sizeof *destinations);
    size_t n_destinations = 0;
    for (int rank = test_size - 1; rank >= 0; rank--)
        if (rank != test_rank && declared(test_rank, rank))
            destinations[n_destinations++] = rank;
    pexch_channel *channel = NULL;
    ASSERT_OK(
        pexch_channel_create_neighbors(t->context, "near", destinations, n_destinations, &channel));
    free(destinations);
    return channel;
}

static void neighbors(trial *t)
{
    pexch_channel *channel = neighbor_channel(t);
    for (int i = 0; i < test_scaled(15); i++) {
        traffic_flight flight = traffic_start(channel, next_round(t, t->neighbor_script, __func__),
                                              any_form(t), test_below(&t->own, 2));
        if (i % 5 == 1)
            traffic_run(t->channels[1], next_round(t, t->script, __func__), any_form(t));
        traffic_finish(&flight);
    }
    const char *ran = pexch_channel_algorithm(channel, NULL);
    ASSERT(strcmp(ran, "neighbors") == 0, "%s ran", ran);
    pexch_channel_destroy(channel);
}

static size_t forwarded_bytes(int origin)
{
    static const size_t sizes[] = {3000, 8, 217, 0, 9000, 100};
    return sizes[origin % TEST_COUNT(sizes)];
}

/* Each hop sends the view that the last one delivered, on the same channel. */
static void forwarding(trial *t)
{
    pexch_channel *channel = t->channels[2];
    void *data = test_alloc(forwarded_bytes(test_rank), 1);
    pexch_message message = {0, data, forwarded_bytes(test_rank)};
    test_fill(data, message.count, test_rank);
    for (int hop = 1, distance = 0; hop <= 4; hop++) {
        test_note("forwarding, hop %d", hop);
        const int step = hop == 3 ? 0 : hop;
        distance += step;
        message.rank = (test_rank + step) % test_size;
        ASSERT_OK(pexch_exchange(channel, &message, 1, 1, NULL));
        const int origin = (test_rank + distance * (test_size - 1)) % test_size;
        message = pexch_received_from(channel, (test_rank + step * (test_size - 1)) % test_size);
        ASSERT(message.count == forwarded_bytes(origin) &&
                   test_holds(message.data, message.count, origin),
               "the message of rank %d changed on its way", origin);
    }
    free(data);
}

static void error_on_one_rank(trial *t)
{
    pexch_channel *channel = t->channels[0];
    for (int i = 0; i < 2; i++) {
        test_note("error on one rank, pass %d", i);
        static const char data[2000];
        const int culprit = (int)test_below(&t->common, test_size);
        const pexch_message sends[] = {{traffic_next(), data, sizeof data}, {4711, data, 1}};
        pexch_request *request = NULL;
        /* In the second pass nobody has a reason to listen to the culprit. */
        ASSERT_OK(pexch_exchange(channel, sends + i, (test_rank == culprit) + 1 - i, 1, &request));
        ASSERT_ERROR(pexch_wait(&request), PEXCH_ERR_ARGUMENT, "pexch_exchange(\"a\")", "4711");
        const char *where = strstr(pexch_last_error(), "on rank ");
        ASSERT(where && strtol(where + strlen("on rank "), NULL, 10) == culprit,
               "rank %d is not named in: %s", culprit, pexch_last_error());
        ASSERT(pexch_received(channel, NULL) == 0, "a failed exchange delivered messages");
        traffic_run(channel, next_round(t, t->script, __func__), any_form(t));
    }
}

static void unequal_element_sizes(trial *t)
{
    if (test_size == 1)
        return;
    static const char data[9600];
    const int last = test_size - 1;
    const size_t elem_size = test_rank == last ? 12 : 8;
    for (size_t bytes = 24; bytes <= sizeof data; bytes *= 400) {
        test_note("unequal element sizes, %zu bytes", bytes);
        const pexch_message send = {last, data, bytes / elem_size};
        const pexch_status status =
            pexch_exchange(t->channels[0], &send, test_rank == 0, elem_size, NULL);
        if (test_rank == last || t->checked)
            ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "rank 0", "12", "8");
        else
            ASSERT_OK(status);
        ASSERT(pexch_received(t->channels[0], NULL) == 0, "a message was delivered");
    }
    traffic_run(t->channels[0], next_round(t, t->script, __func__), any_form(t));
}

static void run_trial(int algorithm, int link)
{
    static const char *const names[N_CHANNELS] = {"a", "b", NULL, "a"};
    const bool small = link == TEST_LINK_TINY_CHUNKS;
    trial t = {.algorithm = traffic_algorithms[algorithm],
               .script = &scripts[small],
               .neighbor_script = &neighbor_scripts[small],
               .checked = (algorithm + link) % 3 == 2,
               .position = 7 * algorithm + 13 * link,
               .common = test_seed(algorithm, link, test_size),
               .own = test_seed(algorithm, link, test_rank)};
    t.context =
        test_context("algorithm=%s,%s,check=%s,send_order=%s", t.algorithm, test_links[link],
                     t.checked ? "on" : "off", (algorithm + link) % 4 == 3 ? "rank" : "size");
    for (int c = 0; c < N_CHANNELS; c++)
        t.channels[c] = traffic_channel(t.context, names[c]);

    changing_patterns(&t);
    channels_in_flight(&t);
    neighbors(&t);
    forwarding(&t);
    error_on_one_rank(&t);
    unequal_element_sizes(&t);

    for (int c = 0; c < N_CHANNELS; c++)
        pexch_channel_destroy(t.channels[c]);
    pexch_context_destroy(t.context);
}

/* Where MPI itself splits the ranks into nodes, only the links that follow nodes are new. */
static bool is_selected(int algorithm, int link)
{
    if (getenv("MPIR_CVAR_NUM_CLIQUES"))
        return link == TEST_LINK_SHM || (link == TEST_LINK_NODES_OF_3 && algorithm == 0);
    return !test_quick() || (algorithm + link + test_size) % 3 == 0;
}

START_TEST(every_algorithm_on_every_link)
{
    for (int small = 0; small < 2; small++) {
        const size_t largest = small ? 700 : 150000;
        scripts[small] = traffic_script_create(1 + small, N_ROUNDS, largest, NULL);
        neighbor_scripts[small] = traffic_script_create(3 + small, N_ROUNDS / 3, largest, declared);
    }
    for (int link = 0; link < TEST_N_LINKS; link++)
        for (int algorithm = 0; algorithm < TRAFFIC_N_ALGORITHMS; algorithm++)
            if (is_selected(algorithm, link))
                run_trial(algorithm, link);
    for (int small = 0; small < 2; small++) {
        traffic_script_free(&scripts[small]);
        traffic_script_free(&neighbor_scripts[small]);
    }
}
END_TEST

int main(int argc, char **argv)
{
    test_add(every_algorithm_on_every_link);
    /* MPICH deals the last launch's ranks round robin to nodes of 3, 2 and 2. */
    return test_main(argc, argv, "1 2 3 8 7:MPIR_CVAR_NUM_CLIQUES=3");
}
