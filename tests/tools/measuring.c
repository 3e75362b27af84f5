/* The benchmark's check of data, its timing on a made-up clock, and its output. */
#include "support/support.h"
#include "tools/bench/benchmark.h"
#include "tools/bench/payload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

START_TEST(every_wrong_byte_is_found)
{
    unsigned char data[300];
    for (size_t bytes = 1; bytes < 280; bytes++) {
        memset(data, 0x55, sizeof data);
        px_payload_fill(data + 1, bytes, bytes);
        ASSERT(data[0] == 0x55 && data[bytes + 1] == 0x55, "%zu bytes overran", bytes);
        ASSERT(px_payload_holds(data + 1, bytes, bytes), "%zu good bytes failed", bytes);
        ASSERT(!px_payload_holds(data + 1, bytes, bytes + 1), "%zu stale bytes passed", bytes);
        for (size_t i = 1; i <= bytes; i++) {
            data[i] ^= 0x10U;
            ASSERT(!px_payload_holds(data + 1, bytes, bytes), "byte %zu of %zu", i, bytes);
            data[i] ^= 0x10U;
        }
    }
    ck_assert(!px_payload_holds(data + 1 + 64, 64, 279));
}
END_TEST

static double now;
static char turns[32];

double MPI_Wtime(void)
{
    return now;
}

/* A repeat takes the next of its times on the last rank, and half of that on the others. */
typedef struct actor {
    char letter;
    const double *seconds;
} actor;

static void act(void *state, size_t repeats)
{
    actor *self = state;
    now += (double)repeats * *self->seconds++ * (test_rank == test_size - 1 ? 1 : 0.5);
    turns[strlen(turns)] = self->letter;
}

static px_bench begin_bench(int n_batches, double patience)
{
    now = 0;
    memset(turns, 0, sizeof turns);
    return (px_bench){.comm = MPI_COMM_WORLD,
                      .rank = test_rank,
                      .n_ranks = test_size,
                      .n_batches = n_batches,
                      .batch_seconds = 0.02,
                      .patience = patience};
}

START_TEST(a_benchmark_gives_the_median_of_the_slowest_rank)
{
    px_bench bench = begin_bench(5, INFINITY);
    actor a = {'a', (const double[]){99, 5, 3, 80, 4, 2}};
    actor b = {'b', (const double[]){99, 2, 2, 2, 2, 2}};
    px_variant variants[] = {{.run = act, .state = &a}, {.run = act, .state = &b}};
    px_benchmark(&bench, "", variants, 2);
    ck_assert_str_eq(turns, "ababbaabbaab");
    ck_assert(variants[0].seconds == 4 && variants[1].seconds == 2);
    ck_assert(variants[0].lower_quartile == 3 && variants[0].upper_quartile == 5);
    ck_assert_ptr_eq(px_fastest(variants, 2), &variants[1]);
}
END_TEST

START_TEST(short_work_is_repeated_and_long_work_is_not)
{
    px_bench bench = begin_bench(3, 10);
    actor a = {'a', (const double[]){0.5, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3}};
    actor b = {'b', (const double[]){16}};
    px_variant variants[] = {{.run = act, .state = &a}, {.run = act, .state = &b}};
    px_benchmark(&bench, "", variants, 2);
    ck_assert_str_eq(turns, "aaaabaaa");
    ck_assert(variants[0].repeats == 20 || variants[0].repeats == 21);
    ck_assert_double_eq_tol(variants[0].seconds, 1e-3, 1e-9);
    ck_assert_double_eq_tol(variants[1].seconds, 16, 1e-9);
    ck_assert(variants[0].n_batches == 3 && variants[1].n_batches == 1);
}
END_TEST

START_TEST(a_sheet_prints_as_text_and_as_json)
{
    static const px_column columns[] = {
        {"size", "size", 6}, {"us", "time\nin us", 0}, {"hidden", NULL, 0}, {0}};
    static const char *const expected[] = {"File         a\"\\\t\xC3\xA9\xFF\n"
                                           "\n"
                                           "         time\n"
                                           "  size  in us\n"
                                           " 4 KiB    1.2\n"
                                           "1023 B      -\n"
                                           "done\n",
                                           "{\n"
                                           "  \"file\": \"a\\\"\\\\\\u0009\xC3\xA9\\ufffd\",\n"
                                           "  \"rows\": [\n"
                                           "    {\"size\": 4096, \"us\": 1.1875, \"hidden\": 7},\n"
                                           "    {\"size\": 1023, \"us\": null, \"hidden\": 8}\n"
                                           "  ]\n"
                                           "}\n"};
    char text[512] = "";
    px_sheet sheet = {.out = fmemopen(text, sizeof text, "w"), .json = _i};
    px_sheet_text(px_sheet_fact(&sheet, "file", "File"), "a\"\\\t\xC3\xA9\xFF");
    px_sheet_table(&sheet, "rows", columns);
    for (uint64_t row = 0; row < 2; row++) {
        px_sheet_bytes(&sheet, row == 0 ? 4096 : 1023);
        px_sheet_real(&sheet, row == 0 ? 1.1875 : NAN, 1);
        px_sheet_integer(&sheet, 7 + row);
    }
    px_sheet_note(&sheet, "done");
    px_sheet_end(&sheet);
    fclose(sheet.out);
    ck_assert_str_eq(text, expected[_i]);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(every_wrong_byte_is_found);
    test_add(a_benchmark_gives_the_median_of_the_slowest_rank);
    test_add(short_work_is_repeated_and_long_work_is_not);
    test_add_loop(a_sheet_prints_as_text_and_as_json, 2);
    return test_main(argc, argv, "2");
}
