/* The allgather of changes. Every rank keeps the whole vector by itself, to compare with. */
#include "suite.h"

enum { MOST_BYTES = 6000 };

typedef struct vector {
    size_t elem_size;
    size_t counts[MOST_RANKS];
    unsigned char slices[MOST_RANKS][MOST_BYTES];
} vector;

static void expect_vector(const pexch_channel *channel, const vector *whole)
{
    for (int rank = 0; rank < test_size; rank++) {
        const pexch_message slice = pexch_received_from(channel, rank);
        ASSERT(slice.count == whole->counts[rank], "%zu elements from rank %d", slice.count, rank);
        ASSERT(slice.count == 0 ||
                   memcmp(slice.data, whole->slices[rank], slice.count * whole->elem_size) == 0,
               "wrong slice of rank %d", rank);
    }
}

/* Returns the bytes sent. */
static size_t share(pexch_channel *channel, const vector *whole)
{
    const size_t count = whole->counts[test_rank];
    size_t sent = SIZE_MAX;
    ASSERT_OK(pexch_allgather_changes(channel, count ? whole->slices[test_rank] : NULL, count,
                                      whole->elem_size, &sent, NULL));
    expect_vector(channel, whole);
    ASSERT(sent <= count * whole->elem_size + 1, "%zu bytes for %zu elements", sent, count);
    return sent;
}

static void change_slice(vector *whole, int rank, uint64_t *state)
{
    size_t *count = &whole->counts[rank];
    const size_t way = test_below(state, 8);
    if (way == 0 || *count == 0)
        *count = test_below(state, MOST_BYTES / whole->elem_size) >> 5 * test_below(state, 3);
    const size_t bytes = *count * whole->elem_size;
    if (way <= 1)
        test_fill(whole->slices[rank], bytes, test_random(state));
    if (way <= 2 || bytes == 0)
        return;
    for (size_t n = 1 + (bytes >> 3 * (way - 3)); n > 0; n--)
        whole->slices[rank][test_below(state, bytes)]++;
    whole->slices[rank][bytes - 1] ^= (unsigned char)(way % 2);
}

START_TEST(any_changes_are_rebuilt_exactly)
{
    static const size_t elem_sizes[] = {8, 4, 24, 1, 6, 16, 3, 12};
    fixture f = fixture_open(_i);
    vector *whole = test_alloc(1, sizeof *whole);
    uint64_t state = (uint64_t)_i;
    for (int round = 0; round < test_scaled(40); round++) {
        test_note("round %d", round);
        if (round % 5 == 0) {
            whole->elem_size = elem_sizes[(round / 5 + _i) % TEST_COUNT(elem_sizes)];
            memset(whole->counts, 0, sizeof whole->counts);
        }
        for (int rank = 0; rank < test_size; rank++)
            change_slice(whole, rank, &state);
        share(f.channel, whole);
        if (round % 7 == 0)
            ASSERT_OK(pexch_bcast(f.channel, 0, &round, 1, sizeof round, NULL));
    }
    free(whole);
    fixture_close(&f);
}
END_TEST

enum { COUNT = 700 };

static vector *vector_of_words(void)
{
    vector *whole = test_alloc(1, sizeof *whole);
    whole->elem_size = sizeof(uint64_t);
    for (int rank = 0; rank < test_size; rank++) {
        whole->counts[rank] = COUNT;
        test_fill(whole->slices[rank], MOST_BYTES, (uint64_t)rank);
    }
    return whole;
}

static void flip_words(vector *whole, size_t first, size_t end, uint64_t bits)
{
    for (int rank = 0; rank < test_size; rank++) {
        for (size_t i = first; i < end; i++) {
            uint64_t word = 0;
            memcpy(&word, &whole->slices[rank][i * sizeof word], sizeof word);
            word ^= bits;
            memcpy(&whole->slices[rank][i * sizeof word], &word, sizeof word);
        }
    }
}

START_TEST(only_the_low_bytes_that_differ_are_sent)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    vector *whole = vector_of_words();
    ASSERT(share(f.channel, whole) == 8 * COUNT + 1, "the first call");
    ASSERT(share(f.channel, whole) == 1, "no change");
    for (size_t low = 1; low < 8; low++) {
        flip_words(whole, 0, COUNT, UINT64_C(1) << (8 * low - 1));
        ASSERT(share(f.channel, whole) == low * COUNT + COUNT / 2 + 1, "%zu low bytes", low);
    }
    flip_words(whole, 0, COUNT, UINT64_MAX);
    ASSERT(share(f.channel, whole) == 8 * COUNT + 1, "everything changed");
    flip_words(whole, COUNT - 1, COUNT, UINT64_MAX);
    ASSERT(share(f.channel, whole) <= 16, "one element changed");
    free(whole);
    fixture_close(&f);
}
END_TEST

START_TEST(a_received_slice_can_be_sent_on)
{
    fixture f = fixture_open_with("check=on");
    void *own = random_bytes(MOST_BYTES, (uint64_t)test_rank);
    ASSERT_OK(pexch_allgather_changes(f.channel, own, MOST_BYTES, 1, NULL, NULL));
    const pexch_message next = pexch_received_from(f.channel, (test_rank + 1) % test_size);
    ASSERT_OK(pexch_allgather_changes(f.channel, next.data, next.count, 1, NULL, NULL));
    for (int rank = 0; rank < test_size; rank++)
        expect_message(f.channel, rank, MOST_BYTES, 1, (uint64_t)((rank + 1) % test_size));
    free(own);
    fixture_close(&f);
}
END_TEST

START_TEST(a_call_that_failed_on_one_rank_leaves_the_next_one_right)
{
    fixture f = fixture_open_with("check=on");
    vector *whole = vector_of_words();
    share(f.channel, whole);

    flip_words(whole, 0, COUNT, 0x100);
    pexch_request *request = NULL;
    ASSERT_OK(
        pexch_allgather_changes(f.channel, whole->slices[test_rank], COUNT, 8, NULL, &request));
    whole->slices[0][0]++;
    const pexch_status status = pexch_wait(&request);
    ASSERT((status != PEXCH_OK) == (test_rank == 0), "rank 0 alone changed what it had lent");

    flip_words(whole, 0, COUNT, 1);
    share(f.channel, whole);
    ASSERT(share(f.channel, whole) == 1, "differences did not resume");
    free(whole);
    fixture_close(&f);
}
END_TEST

void add_changes_tests(void)
{
    test_add_loop(any_changes_are_rebuilt_exactly, TEST_N_LINKS);
    test_add(only_the_low_bytes_that_differ_are_sent);
    test_add(a_received_slice_can_be_sent_on);
    test_add(a_call_that_failed_on_one_rank_leaves_the_next_one_right);
}
