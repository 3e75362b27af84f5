/* Transposes of a square whose arrays overlap, or whose ranks block and start as they like. */
#include "support/support.h"

#include <stdlib.h>

typedef struct square {
    pexch_plan *plan;
    int64_t side;
    pexch_block rows, columns;
    size_t count; /* of this rank's cells */
    double *work; /* room for three times as many */
} square;

static const char *const settings[] = {"shm=auto",
                                       "shm=off",
                                       "shm_size=1M",
                                       "max_in_flight=64k",
                                       "shm=off,max_in_flight=64k,max_comms_size=5000",
                                       "shm_size=64k,max_in_flight=64k",
                                       "ranks_per_node=2,check=on"};

static square square_create(pexch_context *context, int64_t side)
{
    square self = {.side = side};
    const pexch_grid grid = {.dims = 2, .extent = {side, side}};
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){1, 0}, test_size, test_rank, &self.rows));
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){0, 1}, test_size, test_rank, &self.columns));
    ASSERT_OK(pexch_plan_create_transpose(context, "square", &grid,
                                          &(pexch_layout){&self.rows, 1, {0}},
                                          &(pexch_layout){&self.columns, 1, {1, 0}}, &self.plan));
    self.count = (size_t)(side * self.rows.extent[1]);
    self.work = test_alloc(3 * self.count + 1, sizeof(double));
    return self;
}

static void square_destroy(square *self)
{
    pexch_plan_destroy(self->plan);
    free(self->work);
}

static double cell(const square *self, size_t index, bool of_columns, int round)
{
    const int64_t along = (int64_t)index % self->side;
    const int64_t across =
        (int64_t)index / self->side + (of_columns ? self->columns.start[0] : self->rows.start[1]);
    return (double)(of_columns ? along * self->side + across : across * self->side + along) * 64 +
           round;
}

/* The source lies in the middle of the work array, and the destination shift cells after it. */
static pexch_status start(const square *self, bool is_backward, ptrdiff_t shift, int round,
                          pexch_request **request)
{
    double *source = self->work + self->count;
    for (size_t i = 0; i < self->count; i++)
        source[i] = cell(self, i, is_backward, round);
    const pexch_field read = {source, PEXCH_DOUBLE, .components = 1},
                      written = {source + shift, PEXCH_DOUBLE, .components = 1};
    return (is_backward ? pexch_plan_backward : pexch_plan_forward)(self->plan, &read, &written, 1,
                                                                    request);
}

static void check(const square *self, bool of_columns, ptrdiff_t shift, int round)
{
    size_t wrong = 0;
    for (size_t i = 0; i < self->count; i++)
        wrong += (self->work + self->count + shift)[i] != cell(self, i, of_columns, round);
    ASSERT(wrong == 0, "%zu of %zu cells are wrong in round %d", wrong, self->count, round);
}

/* Ranks differ in how their arrays overlap, and in whether they block. */
START_TEST(arrays_may_overlap_in_any_way)
{
    pexch_context *context = test_context("%s", settings[_i]);
    for (int64_t side = 12; side <= 600; side *= 50) {
        square self = square_create(context, side);
        const ptrdiff_t count = (ptrdiff_t)self.count,
                        shifts[] = {0, 0, 1, -1, count - 1, count, -count};
        uint64_t state = (uint64_t)test_rank;
        for (int round = 0; round < 12; round++) {
            const ptrdiff_t shift = round < 4 ? 0 : shifts[test_below(&state, TEST_COUNT(shifts))];
            pexch_request *request = NULL;
            ASSERT_OK(start(&self, round % 2, shift, round,
                            round >= 4 && test_below(&state, 3) == 0 ? &request : NULL));
            ASSERT_OK(pexch_wait(&request));
            check(&self, round % 2 == 0, shift, round);
        }
        square_destroy(&self);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_failed_run_in_place_keeps_its_source)
{
    pexch_context *context = test_context("%s", settings[_i]);
    square self = square_create(context, 600);
    for (int round = 0; round < 4; round++) {
        const pexch_field floats = {self.work, PEXCH_FLOAT, .components = 1};
        if (round % 2 == 1) {
            ASSERT_OK(start(&self, false, 0, round, NULL));
            check(&self, true, 0, round);
        } else if (test_rank == 0) {
            ASSERT_ERROR(pexch_plan_forward(self.plan, &floats, &floats, 1, NULL),
                         PEXCH_ERR_MISMATCH, "PEXCH_FLOAT");
        } else {
            ASSERT_ERROR(start(&self, false, 0, round, NULL), PEXCH_ERR_MISMATCH, "PEXCH_FLOAT");
            check(&self, false, 0, round);
        }
    }
    square_destroy(&self);
    pexch_context_destroy(context);
}
END_TEST

/* One rank completes the run, with or without a request, while the others are in a barrier. */
START_TEST(a_started_transpose_needs_no_further_call)
{
    pexch_context *context = test_context("%s", settings[_i / 2]);
    for (int order = 0; order < 2; order++) {
        square self = square_create(context, 600);
        for (int round = 0; round < 3; round++) {
            const bool is_first = test_rank == round % test_size;
            pexch_request *request = NULL;
            if (is_first == order)
                test_sleep(0.002);
            ASSERT_OK(start(&self, false, (ptrdiff_t)self.count, round,
                            is_first && _i % 2 ? NULL : &request));
            if (is_first)
                ASSERT_OK(pexch_wait(&request));
            test_barrier();
            ASSERT_OK(pexch_wait(&request));
            check(&self, true, (ptrdiff_t)self.count, round);
        }
        square_destroy(&self);
    }
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(arrays_may_overlap_in_any_way, TEST_COUNT(settings));
    test_add_loop(a_failed_run_in_place_keeps_its_source, TEST_COUNT(settings));
    test_add_loop(a_started_transpose_needs_no_further_call, 2 * TEST_COUNT(settings));
    return test_main(argc, argv, "2 3");
}
