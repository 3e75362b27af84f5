/* Fan-ins, against the same steps taken by one rank. */
#include "suite.h"

/* "(own,incoming)": the result shows the whole order, and outgrows its two parts. */
static size_t bracket(const void *own, size_t own_bytes, const void *incoming,
                      size_t incoming_bytes, void *out, size_t capacity, void *user)
{
    const size_t bytes = own_bytes + incoming_bytes + 3;
    if (bytes > capacity)
        return bytes;
    char *text = out;
    text[0] = '(';
    text[own_bytes + 1] = ',';
    text[bytes - 1] = ')';
    if (own_bytes > 0)
        memcpy(text + 1, own, own_bytes);
    if (incoming_bytes > 0)
        memcpy(text + own_bytes + 2, incoming, incoming_bytes);
    ++*(int *)user;
    return bytes;
}

/* Among some of the ranks. Returns the number of steps. */
static size_t random_path(pexch_step *steps, uint64_t *state)
{
    int ranks[MOST_RANKS] = {0};
    for (int i = 0; i < test_size; i++) {
        const size_t other = test_below(state, (size_t)i + 1);
        ranks[i] = ranks[other];
        ranks[other] = i;
    }
    size_t n_steps = test_below(state, (size_t)test_size);
    if (test_below(state, 2))
        n_steps = (size_t)test_size - 1;
    for (size_t i = 0; i < n_steps; i++)
        steps[i] = (pexch_step){ranks[test_below(state, n_steps - i)], ranks[n_steps - i]};
    return n_steps;
}

/* Returns how many merges fall to this rank. */
static int merge_serially(const pexch_step *steps, size_t n_steps, void **data, size_t *bytes)
{
    int own_merges = 0;
    int other_merges = 0;
    for (size_t i = 0; i < n_steps; i++) {
        const int to = steps[i].receiver;
        const int from = steps[i].sender;
        const size_t capacity = bytes[to] + bytes[from] + 3;
        void *merged = test_alloc(capacity, 1);
        bytes[to] = bracket(data[to], bytes[to], data[from], bytes[from], merged, capacity,
                            to == test_rank ? &own_merges : &other_merges);
        free(data[to]);
        data[to] = merged;
    }
    return own_merges;
}

static void play(const fixture *f, int root, uint64_t *state)
{
    pexch_step steps[MOST_RANKS];
    const size_t n_steps = random_path(steps, state);
    void *data[MOST_RANKS] = {0};
    size_t bytes[MOST_RANKS] = {0};
    for (int rank = 0; rank < test_size; rank++) {
        bytes[rank] = test_below(state, f->large / 16) >> 6 * test_below(state, 4);
        data[rank] = random_bytes(bytes[rank], test_random(state));
    }
    int merges = 0;
    pexch_request *request = NULL;
    ASSERT_OK(pexch_fan_in(f->channel, root, steps, n_steps, data[test_rank], bytes[test_rank],
                           bracket, &merges, test_rank % 2 ? &request : NULL));
    ASSERT_OK(pexch_wait(&request));

    ASSERT(merges == merge_serially(steps, n_steps, data, bytes), "%d merges", merges);
    const int last = n_steps > 0 ? steps[n_steps - 1].receiver : root;
    const size_t expected = test_rank == root ? bytes[last] : 0;
    const pexch_message result = pexch_received_from(f->channel, last);
    expect_n_messages(f->channel, expected > 0);
    ASSERT(result.count == expected, "%zu bytes, not %zu", result.count, expected);
    ASSERT(expected == 0 || (data[last] && memcmp(result.data, data[last], expected) == 0),
           "wrong result");
    for (int rank = 0; rank < test_size; rank++)
        free(data[rank]);
}

START_TEST(any_path_ends_on_the_root)
{
    fixture f = fixture_open(_i);
    uint64_t state = (uint64_t)_i;
    for (int round = 0; round < test_scaled(24); round++) {
        test_note("round %d", round);
        play(&f, round % test_size, &state);
    }
    fixture_close(&f);
}
END_TEST

static pexch_status follow(const fixture *f, const pexch_step *steps, size_t n_steps)
{
    int merges = 0;
    return pexch_fan_in(f->channel, 0, steps, n_steps, "x", 1, bracket, &merges, NULL);
}

START_TEST(an_impossible_path_is_refused_everywhere)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    const pexch_status refused = PEXCH_ERR_ARGUMENT;
    ASSERT_ERROR(follow(&f, (pexch_step[]){{0, 0}}, 1), refused, "pexch_fan_in", "to itself");
    ASSERT_ERROR(follow(&f, (pexch_step[]){{0, test_size}}, 1), refused, "sender");
    ASSERT_ERROR(follow(&f, (pexch_step[]){{-1, 0}}, 1), refused, "receiver -1");
    ASSERT_ERROR(follow(&f, NULL, 1), refused, "steps");
    ASSERT_ERROR(pexch_fan_in(f.channel, 0, (pexch_step[]){{0, 1}}, 1, "x", 1, NULL, NULL, NULL),
                 refused, "merge is NULL");
    if (test_size >= 2) {
        ASSERT_ERROR(follow(&f, (pexch_step[]){{0, 1}, {1, 0}}, 2), refused, "rank 1 acts after");
        ASSERT_ERROR(follow(&f, (pexch_step[]){{0, 1}, {0, 1}}, 2), refused, "rank 1 acts after");
        const pexch_step differing = test_rank == 0 ? (pexch_step){0, 1} : (pexch_step){1, 0};
        ASSERT_ERROR(follow(&f, &differing, 1), PEXCH_ERR_MISMATCH, "path");
    }
    if (test_size >= 4)
        ASSERT_ERROR(follow(&f, (pexch_step[]){{0, 1}, {2, 3}}, 2), refused, "rank 0 and rank 2");
    uint64_t state = 1;
    play(&f, 0, &state);
    fixture_close(&f);
}
END_TEST

/* A result of the size at user, whatever the parts. */
static size_t resize(const void *own, size_t own_bytes, const void *incoming, size_t incoming_bytes,
                     void *out, size_t capacity, void *user)
{
    (void)own, (void)own_bytes, (void)incoming, (void)incoming_bytes;
    const size_t bytes = *(const size_t *)user;
    if (bytes <= capacity)
        test_fill(out, bytes, 5);
    return bytes;
}

START_TEST(a_result_may_have_any_size_that_memory_can_hold)
{
    if (test_size == 1)
        return;
    fixture f = fixture_open(_i);
    pexch_step chain[MOST_RANKS];
    const size_t n_steps = (size_t)test_size - 1;
    for (int i = 0; i + 1 < test_size; i++)
        chain[i] = (pexch_step){i + 1, i};
    const char part[300] = "";
    size_t sizes[] = {SIZE_MAX, 0, 1, f.large / 8};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        const pexch_status status =
            pexch_fan_in(f.channel, 0, chain, n_steps, part, sizeof part, resize, &sizes[i], NULL);
        if (sizes[i] == SIZE_MAX) {
            ASSERT_ERROR(status, PEXCH_ERR_MEMORY, "rank 1", "no memory");
            continue;
        }
        ASSERT_OK(status);
        expect_message(f.channel, test_size - 1, test_rank == 0 ? sizes[i] : 0, 1, 5);
    }
    fixture_close(&f);
}
END_TEST

void add_fan_in_tests(void)
{
    test_add_loop(any_path_ends_on_the_root, TEST_N_LINKS);
    test_add(an_impossible_path_is_refused_everywhere);
    test_add_loop(a_result_may_have_any_size_that_memory_can_hold, TEST_LINK_MPI + 1);
}
