/* The .pattern reader and the command line. */
#include "support/support.h"
#include "tools/common/options.h"
#include "tools/common/pattern.h"

#include <getopt.h>
#include <string.h>

static bool read_text(px_pattern *pattern, const char *text, px_problem *problem)
{
    px_lines lines;
    px_lines_attach(&lines, fmemopen((void *)text, strlen(text), "r"), "f", problem);
    bool ok = px_pattern_read(pattern, &lines);
    px_lines_close(&lines);
    return ok;
}

static const char *const spellings[] = {
    "# note\nranks 3\nround\n0 1 4096\n2 0 16\nround\nround\n1 1 7\n",
    "# note\r\nranks 3\r\nround\r\n0 1 4096\r\n2 0 16\r\nround\r\nround\r\n1 1 7\r\n",
    "# note\rranks 3\rround\r0 1 4096\r2 0 16\rround\rround\r1 1 7\r",
    "\xEF\xBB\xBF# note\nranks 3\nround\n0 1 4096\n2 0 16\nround\nround\n1 1 7",
    "# note\nranks\u00A03\nround\n0\u00A01 4096\u00A0\n2 0 16\nround\nround\n1 1 7\n",
    "\n \n  #note \n\tRANKS   3 \n\nRound\n 0\t1\t4096\t\n2  0  16\nROUND\nround\n\n1 1 7\n\n",
    "# note\nranks 3 # a\nround#b\n# c\n2 0 +16# d\n1 2 0\n00 01 04096\nround\nround\n1 1 7\n# e"};

START_TEST(every_spelling_gives_the_same_pattern)
{
    static const size_t starts[] = {0, 2, 2, 3};
    static const px_pattern_message messages[] = {{0, 1, 4096}, {2, 0, 16}, {1, 1, 7}};
    px_problem problem = {""};
    px_pattern pattern;
    ASSERT(read_text(&pattern, spellings[_i], &problem), "%s", problem.text);
    ck_assert_int_eq(pattern.n_ranks, 3);
    ck_assert_uint_eq(pattern.n_rounds, 3);
    ck_assert_uint_eq(pattern.n_messages, 3);
    ck_assert_mem_eq(pattern.round_start, starts, sizeof starts);
    ck_assert_mem_eq(pattern.messages, messages, sizeof messages);
    ck_assert_str_eq(pattern.comment, "note");
    px_pattern_free(&pattern);
}
END_TEST

START_TEST(rounds_have_kinds_and_names)
{
    static const char text[] =
        "Version 2\nranks 1\nround\nround plan halo of p\nround known halo of p\n"
        "ROUND\tPlan  halo of p \t# again\r\nround channel\n"
        "round neighbors \\x23\\X5C\\x20\n";
    static const uint32_t indices[] = {0, 1, 2, 1, 0, 3};
    static const px_pattern_name names[] = {{PX_KIND_CHANNEL, ""},
                                            {PX_KIND_PLAN, "halo of p"},
                                            {PX_KIND_KNOWN, "halo of p"},
                                            {PX_KIND_NEIGHBORS, "#\\ "}};
    px_problem problem = {""};
    px_pattern pattern;
    ASSERT(read_text(&pattern, text, &problem), "%s", problem.text);
    ck_assert(pattern.n_rounds == TEST_COUNT(indices) && pattern.n_names == TEST_COUNT(names));
    ck_assert_mem_eq(pattern.round_name, indices, sizeof indices);
    for (int i = 0; i < TEST_COUNT(names); i++) {
        ck_assert_int_eq(pattern.names[i].kind, names[i].kind);
        ck_assert_str_eq(pattern.names[i].text, names[i].text);
    }
    px_pattern_free(&pattern);
}
END_TEST

START_TEST(a_comment_may_be_of_any_length)
{
    static char text[4 * PX_LINE_BYTES];
    (void)snprintf(text, sizeof text, "#%05000d\nranks 2\nround\n0 1 8 #%05000d\n1 0 9\n", 1, 2);
    px_problem problem = {""};
    px_pattern pattern;
    ASSERT(read_text(&pattern, text, &problem), "%s", problem.text);
    ck_assert_uint_eq(pattern.n_messages, 2);
    ck_assert_uint_eq(pattern.messages[0].bytes, 8);
    ck_assert_uint_eq(pattern.messages[1].bytes, 9);
    px_pattern_free(&pattern);
}
END_TEST

static const struct {
    const char *text, *cause;
} bad_files[] = {
    {"# nothing\n", "f: line 1: the file ends without"},
    {"round\n", "f: line 1: a pattern starts with \"ranks N\", not \"round\""},
    {"ranks 0\n", "f: line 1: the number of ranks must be"},
    {"ranks\n", "f: line 1: the number of ranks is missing"},
    {"ranks 2\n\nranks 2\n", "f: line 3: \"ranks\" is given twice"},
    {"ranks 2\r\n0 1 8\r\n", "f: line 2: a message comes before"},
    {"ranks 2\nround 1\n", "f: line 2: unexpected \"1\""},
    {"ranks 2\nround plan p\n", "only in a file that starts with \"version 2\""},
    {"version 3\nnew words\n", "f: line 1: the file has version 3"},
    {"ranks 2\nversion 2\n", "f: line 2: \"version\" comes once, before"},
    {"version 2\nranks 2\nround halo\n",
     "f: line 3: a round's kind is channel, neighbors, plan or known, not \"halo\""},
    {"version 2\nranks 2\nround plan a\\b\n", "f: line 3: a backslash in a name"},
    {"version 2\nranks 2\nround plan \\x4", "f: line 3: a backslash in a name"},
    {"version 2\nranks 2\nround plan \\x00\n", "f: line 3: a backslash in a name"},
    {"ranks 2\nrund\n", "f: line 2: expected \"round\""},
    {"ranks 2\nround\n2 1 8\n", "f: line 3: the source rank must be a whole number from 0 to 1"},
    {"ranks 2\nround\n0 -1 8\n", "f: line 3: the destination rank must be"},
    {"ranks 2\nround\n0 1", "f: line 3: the number of bytes is missing"},
    {"ranks 2\nround\n0 1 1.5\n", "not \"1.5\""},
    {"ranks 2\nround\n0 1 4 096\n", "f: line 3: unexpected \"096\""},
    {"ranks 2\nround\n0 1 8\n1 0 8\n0 1 9\nround\n",
     "f: line 5: rank 0 already sends to rank 1 in this round, on line 3"},
    {"ranks 2\nround\n0 1 8\n0 1 8\n", "f: line 4: rank 0 already"},
    {"\x1F\x8B\x08", "f: line 1: this is not plain text"}};

START_TEST(a_bad_file_is_blamed_by_line)
{
    px_problem problem = {""};
    px_pattern pattern;
    ck_assert(!read_text(&pattern, bad_files[_i].text, &problem));
    ASSERT(strstr(problem.text, bad_files[_i].cause), "got \"%s\"", problem.text);
}
END_TEST

static bool read_sizes(const char *list, px_sizes *sizes)
{
    static const px_option options[] = {{"sizes", "LIST", ""}, {0}};
    static const px_usage usage = {"tool", NULL, "", options};
    char *words[] = {"tool", "--sizes", (char *)list, NULL};
    px_arguments arguments;
    px_problem problem = {""};
    optind = 0; /* makes getopt start again */
    return px_arguments_parse(&arguments, &usage, NULL, 3, words, &problem) &&
           px_argument_sizes(&arguments, "sizes", 1U << 30U, sizes, &problem);
}

START_TEST(sizes_take_units)
{
    static const size_t expected[] = {8, 4096, 2048, 16777216, 512, 1073741824, 1536, 1126};
    px_sizes sizes = {0};
    ck_assert(read_sizes("8,4k, 2 KB ,16MiB,512B,1g,1.5k,1.1k", &sizes));
    ck_assert_uint_eq(sizes.count, 8);
    ck_assert_mem_eq(sizes.values, expected, sizeof expected);

    static const char *const bad[] = {"",   "0",  "-8",   "8,",          "1.5",
                                      "4x", "2g", "8 16", "17179869185g"};
    for (int i = 0; i < TEST_COUNT(bad); i++)
        ASSERT(!read_sizes(bad[i], &sizes), "\"%s\" passed", bad[i]);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(every_spelling_gives_the_same_pattern, TEST_COUNT(spellings));
    test_add_loop(a_bad_file_is_blamed_by_line, TEST_COUNT(bad_files));
    test_add(rounds_have_kinds_and_names);
    test_add(a_comment_may_be_of_any_length);
    test_add(sizes_take_units);
    return test_main(argc, argv, "1");
}
