/* pexch_exchange_buf, on every link. */
#include "support/traffic.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 0xa5 };

typedef struct transfer {
    const traffic_round *round;
    unsigned char *lent, *received;
    pexch_request *request;
} transfer;

static transfer start(pexch_context *context, const traffic_round *round, int tag, bool blocking)
{
    transfer t = {round, test_alloc(round->sent.bytes, 1), test_alloc(round->expected.bytes + 1, 1),
                  NULL};
    memcpy(t.lent, round->sent.data, round->sent.bytes);
    t.received[round->expected.bytes] = GUARD;

    pexch_message *sends = test_alloc(test_size, sizeof *sends);
    pexch_slot *slots = test_alloc(test_size, sizeof *slots);
    size_t out = 0, in = 0;
    for (int rank = 0; rank < test_size; rank++) {
        sends[test_size - 1 - rank] = (pexch_message){rank, t.lent + out, round->sent.counts[rank]};
        slots[rank] = (pexch_slot){rank, t.received + in, round->expected.counts[rank]};
        out += round->sent.counts[rank] * round->elem_size;
        in += round->expected.counts[rank] * round->elem_size;
    }
    ASSERT_OK(pexch_exchange_buf(context, sends, test_size, slots, test_size, round->elem_size, tag,
                                 blocking ? NULL : &t.request));
    free(sends);
    free(slots);
    return t;
}

static void finish(transfer *t)
{
    ASSERT_OK(pexch_wait(&t->request));
    memset(t->lent, 0, t->round->sent.bytes);
    const traffic_side *expected = &t->round->expected;
    ASSERT(memcmp(t->received, expected->data, expected->bytes) == 0, "the data differ from MPI's");
    ASSERT(t->received[expected->bytes] == GUARD, "the last slot was overrun");
    free(t->lent);
    free(t->received);
}

static void random_patterns(pexch_context *context, const traffic_script *script)
{
    uint64_t own = test_rank;
    for (int i = 0; i < script->n_rounds; i++) {
        test_note("random patterns, round %d", i);
        transfer t = start(context, &script->rounds[i], 0, test_below(&own, 2));
        finish(&t);
    }
}

/* Transfers with one tag pair up in order; those with several, whatever order they start in. */
static void several_in_flight(pexch_context *context, const traffic_script *script, bool one_tag)
{
    static const int tags[] = {0, 32767, 32768, 65536, INT_MAX};
    enum { N = TEST_COUNT(tags) };
    for (int first = 0; first + N <= script->n_rounds; first += N) {
        test_note("several in flight from round %d, one tag: %d", first, one_tag);
        transfer transfers[N];
        for (int i = 0; i < N; i++) {
            const int k = one_tag ? i : (i + test_rank) % N;
            transfers[k] = start(context, &script->rounds[first + k], one_tag ? 9 : tags[k], false);
        }
        for (int i = 0; i < N; i++)
            finish(&transfers[(N - 1 - i + 2 * test_rank) % N]);
    }
}

static void pass_on(pexch_context *context, size_t count, size_t elem_size)
{
    test_note("%zu elements of %zu bytes", count, elem_size);
    const size_t bytes = count * elem_size;
    unsigned char *out = test_alloc(bytes, 1), *in = test_alloc(bytes + 1, 1);
    test_fill(out, bytes, test_seed(test_rank, count, elem_size));
    in[bytes] = GUARD;
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){traffic_next(), out, count}, 1,
                                 &(pexch_slot){traffic_previous(), in, count}, 1, elem_size, 1,
                                 NULL));
    ASSERT(test_holds(in, bytes, test_seed(traffic_previous(), count, elem_size)), "wrong data");
    ASSERT(in[bytes] == GUARD, "the slot was overrun");
    free(out);
    free(in);
}

/* The tiny chunk has 64 bytes. */
static void chunk_edges(pexch_context *context)
{
    static const size_t shapes[][2] = {{31, 1},  {32, 1},  {33, 1},  {63, 1},  {64, 1},  {65, 1},
                                       {127, 1}, {128, 1}, {129, 1}, {5, 12},  {6, 12},  {10, 12},
                                       {11, 12}, {1, 64},  {1, 65},  {3, 100}, {2, 5000}};
    for (int i = 0; i < TEST_COUNT(shapes); i++)
        pass_on(context, shapes[i][0], shapes[i][1]);
}

static void unequal_sizes(pexch_context *context, size_t sent, size_t expected,
                          const char *words[2])
{
    test_note("%zu elements for a slot of %zu", sent, expected);
    const int last = test_size - 1;
    void *out = test_alloc(sent, 1), *in = test_alloc(sent + expected, 1);
    test_fill(in, sent + expected, 5);
    const pexch_status status =
        pexch_exchange_buf(context, &(pexch_message){last, out, sent}, test_rank == 0,
                           &(pexch_slot){0, in, expected}, test_rank == last, 1, 1, NULL);
    if (test_rank == last)
        ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "pexch_exchange_buf", "rank 0", words[0],
                     words[1]);
    else
        ASSERT_OK(status);
    ASSERT(test_holds(in, sent + expected, 5), "the slot was written to");
    free(out);
    free(in);
    pass_on(context, sent, 1);
}

/* The other ranks wait in plain MPI meanwhile. */
static void involves_only_the_ranks_named(pexch_context *context)
{
    test_note("only the ranks named");
    if (test_rank < 2 && test_size > 1) {
        int out[2000] = {[1999] = 10 + test_rank}, in[2000];
        ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1 - test_rank, out, 2000}, 1,
                                     &(pexch_slot){1 - test_rank, in, 2000}, 1, sizeof(int), 2,
                                     NULL));
        ASSERT(in[1999] == 11 - test_rank, "%d arrived", in[1999]);
        ASSERT_OK(pexch_exchange_buf(context, NULL, 0, NULL, 0, 1, 2, NULL));
    }
    test_barrier();
}

START_TEST(known_sizes_on_every_link)
{
    const size_t largest = _i == TEST_LINK_TINY_CHUNKS ? 700 : 150000;
    traffic_script script = traffic_script_create(_i, test_scaled(30), largest, NULL);
    pexch_context *context =
        test_context("%s,check=%s", test_links[_i], _i % 3 == 2 ? "on" : "off");
    random_patterns(context, &script);
    several_in_flight(context, &script, true);
    several_in_flight(context, &script, false);
    chunk_edges(context);
    unequal_sizes(context, 5, 4, (const char *[]){"5", "4"});
    unequal_sizes(context, 17, 9000, (const char *[]){"17", "9000"});
    unequal_sizes(context, 20001, 20000, (const char *[]){"20001", "20000"});
    involves_only_the_ranks_named(context);
    pexch_context_destroy(context);
    traffic_script_free(&script);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(known_sizes_on_every_link, TEST_N_LINKS);
    return test_main(argc, argv, "1 2 3 8");
}
