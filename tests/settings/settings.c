/* Options and the environment: spellings, precedence, errors and warnings. */
#include "support/files.h"
#include "support/traffic.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const defaults[][2] = {{"max_comms_size", "8MiB"},
                                          {"algorithm", "auto"},
                                          {"nbx_min", "32"},
                                          {"send_order", "size"},
                                          {"max_in_flight", "64MiB"},
                                          {"shm", "auto"},
                                          {"shm_size", "128MiB"},
                                          {"ranks_per_node", "0"},
                                          {"aggregate", "auto"},
                                          {"threads", "0"},
                                          {"timeout", "0"},
                                          {"check", "off"},
                                          {"stats", ""},
                                          {"trace", ""},
                                          {"yield", "auto"},
                                          {"gpu_aware_mpi", "off"},
                                          {"record", "on"},
                                          {"take_over", "all"},
                                          {"take_over_when", "faster"}};

static pexch_setting find(const pexch_context *context, const char *name)
{
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        if (strcmp(setting.name, name) == 0)
            return setting;
    test_fail(__FILE__, __LINE__, "there is no setting %s", name);
}

static void assert_value(const pexch_context *context, const char *name, const char *expected)
{
    const char *value = find(context, name).value;
    ASSERT(strcmp(value, expected) == 0, "%s is \"%s\", not \"%s\"", name, value, expected);
}

static void assert_reads_as(const char *options, const char *name, const char *expected)
{
    test_note("%s", options ? options : "no options");
    pexch_context *context;
    ASSERT_OK(pexch_context_create(MPI_COMM_SELF, options, &context));
    assert_value(context, name, expected);
    pexch_context_destroy(context);
}

START_TEST(the_table_describes_every_setting)
{
    pexch_context *context;
    ASSERT_OK(pexch_context_create(MPI_COMM_SELF, NULL, &context));
    for (int i = 0; i < TEST_COUNT(defaults); i++) {
        const pexch_setting setting = find(context, defaults[i][0]);
        ck_assert_str_eq(setting.value, defaults[i][1]);
        ck_assert_str_eq(setting.default_value, defaults[i][1]);
        ck_assert_uint_gt(strlen(setting.help), 20);
        char variable[64] = "PEXCH_";
        for (size_t k = 0; setting.name[k]; k++)
            variable[strlen("PEXCH_") + k] = (char)toupper(setting.name[k]);
        ck_assert_str_eq(setting.variable, variable);
    }
    ck_assert_str_eq(find(context, "shm").choices, "auto|off");
    ck_assert_str_eq(find(context, "timeout").choices, "");
    pexch_setting setting;
    ck_assert(!pexch_context_setting(context, TEST_COUNT(defaults), &setting));
    ck_assert(!pexch_context_setting(context, SIZE_MAX, &setting));
    ck_assert(!pexch_context_setting(NULL, 0, &setting));

    /* No algorithm may be added without joining the conformance suite. */
    const char *choices = find(context, "algorithm").choices;
    ck_assert_int_eq(files_count(choices, "|") + 1, TRAFFIC_N_ALGORITHMS);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(values_are_read_as_people_type_them)
{
    static const char *const spellings[][3] = {
        {"max_comms_size=65536", "max_comms_size", "64KiB"},
        {"max_comms_size=64k", "max_comms_size", "64KiB"},
        {"max_comms_size=64 KB", "max_comms_size", "64KiB"},
        {"max_comms_size=1mib", "max_comms_size", "1MiB"},
        {"max_comms_size=1.5M", "max_comms_size", "1536KiB"},
        {"max_comms_size=1e6", "max_comms_size", "1000000"},
        {"max_comms_size=010", "max_comms_size", "10"},
        {"max_comms_size=0", "max_comms_size", "2147483647"},
        {"max_comms_size=-10", "max_comms_size", "2147483637"},
        {"max_comms_size=8G", "max_comms_size", "2147483647"},
        {"max_in_flight=8G", "max_in_flight", "8GiB"},
        {" Algorithm = NBX \r\n", "algorithm", "nbx"},
        {"PEXCH_ALGORITHM=Crystal", "algorithm", "crystal"},
        {",algorithm=nbx,, ,algorithm=direct,", "algorithm", "direct"},
        {"shm=off\r\n\r\nsend_order=RANK\r\n", "send_order", "rank"},
        {"algorithm=", "algorithm", "auto"},
        {"", "algorithm", "auto"},
        {"nbx_min=-1", "nbx_min", "-1"},
        {"shm=0", "shm", "off"},
        {"shm=on", "shm", "auto"},
        {"check=TRUE", "check", "on"},
        {"check=1", "check", "on"},
        {"aggregate=no", "aggregate", "off"},
        {"yield=Yes", "yield", "on"},
        {"yield=0", "yield", "off"},
        {"take_over=MPI_Barrier + mpi_allreduce;", "take_over", "allreduce,barrier"},
        {"take_over=Off", "take_over", "none"},
        {"take_over=barrier yes", "take_over", "all"},
        {"stats=on,record=off", "stats", ""},
        {"timeout=2.5", "timeout", "2.5"},
        {"timeout=\t30 s", "timeout", "30"},
        {"timeout=5m", "timeout", "300"},
        {"timeout=2min", "timeout", "120"},
        {"timeout=1H", "timeout", "3600"},
        {"timeout=500ms", "timeout", "0.5"},
        {"timeout=1.5 hours", "timeout", "5400"},
        {"timeout=1h30m", "timeout", "5400"},
        {"timeout=2 min 5 s", "timeout", "125"},
        {"timeout=off", "timeout", "0"},
        {"timeout=never", "timeout", "0"},
        {"threads=auto", "threads", "0"},
        {"threads=off", "threads", "1"},
        {"threads=0", "threads", "0"},
        {"nbx_min=never", "nbx_min", "0"},
        {"nbx_min=auto", "nbx_min", "32"},
        {"send_order=default", "send_order", "size"},
        {"check=y", "check", "on"},
        {"check=.TRUE.", "check", "on"},
        {"shm=none", "shm", "off"},
        {"shm=disabled", "shm", "off"},
        {"max_comms_size=1.1M", "max_comms_size", "1153433"},
        {"max_comms_size=100 bytes", "max_comms_size", "100"},
        {"max_comms_size=off", "max_comms_size", "2147483647"},
        {"stats=None", "stats", ""},
        {"stats=n", "stats", ""},
        {"stats=y", "stats", "on"},
        {"stats=STDERR", "stats", "stderr"},
        {"trace=none", "trace", ""},
        {"stats=\"on\"", "stats", "on"},
        {"stats= ' Off ' ", "stats", ""},
        {"stats=\xe2\x80\x9con\xe2\x80\x9d", "stats", "on"},
        {"\xef\xbb\xbfstats=on\xc2\xa0", "stats", "on"},
        {"stats=\"\"", "stats", ""},
        {"\"shm=off, algorithm='nbx'\"", "algorithm", "nbx"},
        {"'shm=off','algorithm=nbx'", "algorithm", "nbx"},
        {"shm=\"off\"\rsend_order=\"rank\"", "send_order", "rank"},
        {"take_over = \"barrier, allreduce\",shm=off", "take_over", "allreduce,barrier"},
        {"check=T", "check", "on"},
        {"timeout=00:10:00", "timeout", "600"},
        {"timeout=10:30", "timeout", "630"},
        {"timeout=100:00:00", "timeout", "360000"},
        {"timeout=1-2", "timeout", "93600"},
        {"timeout=1-02:03", "timeout", "93780"},
        {"timeout=1-02:03:04", "timeout", "93784"},
        {"timeout=UNLIMITED", "timeout", "0"},
        {"timeout=1e-3", "timeout", "0.001"},
        {"timeout=0.125", "timeout", "0.125"},
        {"timeout=1234ms", "timeout", "1.2340"},
        {"max_comms_size=1.000e3", "max_comms_size", "1000"},
        {"max_comms_size=1.1250k", "max_comms_size", "1152"},
        {"max_comms_size=unlimited", "max_comms_size", "2147483647"},
        {"stats=Off", "stats", ""},
        {"trace=off", "trace", ""}};
    for (int i = 0; i < TEST_COUNT(spellings); i++)
        assert_reads_as(spellings[i][0], spellings[i][1], spellings[i][2]);
}
END_TEST

START_TEST(malformed_options_are_named)
{
    static const char *const mistakes[][3] = {
        {"max_comms_size=lots", "max_comms_size", "lots"},
        {"max_comms_size=12x", "max_comms_size", "12x"},
        {"max_comms_size=0.5", "max_comms_size", "0.5"},
        {"max_comms_size=-2147483647", "max_comms_size", "-2147483647"},
        {"max_in_flight=99999999999999999999999", "max_in_flight", "9999"},
        {"max_in_flight=99999999999T", "max_in_flight", "9999"},
        {"shm_size=-1", "shm_size", "-1"},
        {"algorithm=fastest", "fastest", "alltoall"},
        {"algorithm=neighbors", "neighbors", "nbx"},
        {"algorithm=nb", "algorithm", "\"nb\""},
        {"algorithm=%s%n", "algorithm", "%s%n"},
        {"nbx_min=4294967298", "nbx_min", "4294967298"},
        {"ranks_per_node=-2", "ranks_per_node", "-2"},
        {"threads=2.5", "threads", "2.5"},
        {"timeout=-1", "timeout", "-1"},
        {"timeout=nan", "timeout", "nan"},
        {"timeout=5 moons", "timeout", "5 moons"},
        {"timeout=1h30", "timeout", "1h30"},
        {"timeout=1h-5m", "timeout", "1h-5m"},
        {"timeout=ms", "timeout", "ms"},
        {"timeout=1e999", "timeout", "1e999"},
        {"max_comms_size=0.0001k", "max_comms_size", "0.0001k"},
        {"max_in_flight=off", "max_in_flight", "off"},
        {"take_over=barrier bcast", "bcast", "alltoallv"},
        {"take_over=none barrier", "take_over", "none barrier"},
        {"trace=yes", "trace is \"yes\"", "name a file"},
        {"trace='on'", "trace is \"on\"", "name a file"},
        {"stats=2", "stats is \"2\"", "./"},
        {"trace=1.0", "trace is \"1.0\"", "./"},
        {"stats=all", "stats is \"all\"", "./"},
        {"stats=on;", "stats is \"on;\"", "./"},
        {"stats=\"on\" # for now", "stats", "quote"},
        {"stats=on # for now", "for now", "./"},
        {"stats=\"on", "stats", "quote"},
        {"stats=on'", "stats", "quote"},
        {"stats=run.txt check=on", "check=on", "another setting"},
        {"trace=run.pattern;PEXCH_SHM = off", "trace", "another setting"},
        {"max_comms_size=1.000", "1.000", "ambiguous"},
        {"max_comms_size=1,000", "1,000", "ambiguous"},
        {"shm_size=1.500 MB", "1.500 MB", "ambiguous"},
        {"max_in_flight=1.000.000", "1.000.000", "ambiguous"},
        {"nbx_min=1.024", "1.024", "ambiguous"},
        {"timeout=3.600", "3.600", "ambiguous"},
        {"timeout=1,5", "timeout", "1,5"},
        {"timeout=10:", "timeout", "10:"},
        {"timeout=:10", "timeout", ":10"},
        {"timeout=1:2:3:4", "timeout", "1:2:3:4"},
        {"timeout=1:2-3", "timeout", "1:2-3"},
        {"timeout=1-2-3", "timeout", "1-2-3"},
        {"check=maybe", "check", "maybe"},
        {"algoritm=nbx", "algoritm", "algorithm"},
        {"shm=off,nbx", "nbx", "name=value"},
        {"shm=off algorithm=nbx", "shm", "off algorithm=nbx"}};
    for (int i = 0; i < TEST_COUNT(mistakes); i++) {
        test_note("%s", mistakes[i][0]);
        pexch_context *context = NULL;
        ASSERT_ERROR(pexch_context_create(MPI_COMM_SELF, mistakes[i][0], &context),
                     PEXCH_ERR_CONFIG, "pexch_context_create", mistakes[i][1], mistakes[i][2]);
        ASSERT(!context, "a context was made");
    }
}
END_TEST

/* A context on MPI_COMM_NULL opens no file. */
START_TEST(names_of_files_are_kept)
{
    static const char *const names[][2] = {{"./2", "./2"},
                                           {"-", "-"},
                                           {"2.txt", "2.txt"},
                                           {"\"My Run, 2.txt\"\r\n", "My Run, 2.txt"},
                                           {"ann's.txt", "ann's.txt"},
                                           {"re=100/threads=2.txt", "re=100/threads=2.txt"},
                                           {"no wind #2", "no wind #2"}};
    for (int i = 0; i < TEST_COUNT(names); i++) {
        pexch_context *context;
        setenv("PEXCH_STATS", names[i][0], 1);
        ASSERT_OK(pexch_context_create(MPI_COMM_NULL, NULL, &context));
        assert_value(context, "stats", names[i][1]);
        pexch_context_destroy(context);
    }
    char long_name[1025] = "";
    setenv("PEXCH_STATS", memset(long_name, 'x', sizeof long_name - 1), 1);
    pexch_context *context;
    ASSERT_ERROR(pexch_context_create(MPI_COMM_NULL, NULL, &context), PEXCH_ERR_CONFIG,
                 "PEXCH_STATS", "too long");
    unsetenv("PEXCH_STATS");
}
END_TEST

START_TEST(the_environment_overrides_options)
{
    setenv("PEXCH_ALGORITHM", " AllToAll\r", 1);
    setenv("PEXCH_SHM", "", 1);
    assert_reads_as(NULL, "algorithm", "alltoall");
    assert_reads_as("algorithm=nbx", "algorithm", "alltoall");
    assert_reads_as("shm=off", "shm", "off");
    unsetenv("PEXCH_ALGORITHM");
    unsetenv("PEXCH_SHM");
    assert_reads_as("algorithm=nbx", "algorithm", "nbx");
}
END_TEST

START_TEST(one_malformed_value_fails_everywhere)
{
    if (test_rank == 2)
        setenv("PEXCH_MAX_COMMS_SIZE", "big", 1);
    pexch_context *context = NULL;
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, NULL, &context), PEXCH_ERR_CONFIG, "rank 2",
                 "PEXCH_MAX_COMMS_SIZE", "big");
    unsetenv("PEXCH_MAX_COMMS_SIZE");
    ck_assert_ptr_null(context);
}
END_TEST

/* Makes a context, at which all the ranks together must print one line with these words, or none.
 */
static pexch_context *create_with_warning(const char *options, const char *word, const char *other)
{
    pexch_context *context;
    files_capture_begin();
    const pexch_status status = pexch_context_create(MPI_COMM_WORLD, options, &context);
    char *text = files_capture_end();
    ASSERT_OK(status);
    ASSERT(test_sum(files_count(text, "\n")) == (word != NULL), "this rank printed: %s", text);
    if (word && *text)
        ASSERT(strstr(text, "pexch: ") == text && strstr(text, word) && strstr(text, other),
               "the warning is: %s", text);
    free(text);
    return context;
}

START_TEST(the_values_of_rank_0_hold)
{
    setenv("PEXCH_ALGORITHM", test_rank == 0 ? "nbx" : "alltoall", 1);
    pexch_context *context = create_with_warning(
        test_rank == 0 ? "shm=off,max_comms_size=64,timeout=60" : "max_comms_size=1000,timeout=60",
        "rank 0", "rank");
    unsetenv("PEXCH_ALGORITHM");
    assert_value(context, "algorithm", "nbx");
    assert_value(context, "max_comms_size", "64");
    pexch_channel *channel = traffic_channel(context, NULL);
    traffic_ring(channel, 5000, 1);
    ck_assert_str_eq(pexch_channel_algorithm(channel, NULL), "nbx");
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(equal_values_in_other_spellings_are_quiet)
{
    pexch_context_destroy(create_with_warning(
        test_rank == 0 ? "max_comms_size=1M,check=off" : "MAX_COMMS_SIZE=1048576", NULL, NULL));
}
END_TEST

/* On every rank, and on the last alone. */
START_TEST(an_unknown_variable_gets_one_warning)
{
    if (_i == 0 || test_rank == test_size - 1)
        setenv("PEXCH_MAX_COMM_SIZE", "1M", 1);
    pexch_context *context =
        create_with_warning(NULL, "PEXCH_MAX_COMM_SIZE", "PEXCH_MAX_COMMS_SIZE");
    unsetenv("PEXCH_MAX_COMM_SIZE");
    assert_value(context, "max_comms_size", "8MiB");
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_variable_in_lower_case_gets_a_warning)
{
    setenv("pexch_ROOT", "/opt", 1);
    pexch_context_destroy(create_with_warning(NULL, NULL, NULL));
    setenv("pexch_check", "on", 1);
    pexch_context_destroy(create_with_warning(NULL, "pexch_check", "PEXCH_CHECK"));
    unsetenv("pexch_check");
    unsetenv("pexch_ROOT");
}
END_TEST

START_TEST(extreme_values_still_work)
{
    static const char *const extremes[] = {
        "shm_size=0",       "shm_size=1",
        "shm_size=4k",      "shm_size=16k",
        "shm_size=1000T",   "shm=off,max_comms_size=1,max_in_flight=0",
        "ranks_per_node=1", "ranks_per_node=2147483647",
        "nbx_min=2",        "nbx_min=-5,aggregate=on"};
    traffic_script script = traffic_script_create(5, 12, 1000, NULL);
    for (int k = 0; k < TEST_COUNT(extremes); k++) {
        pexch_context *context = test_context("%s", extremes[k]);
        pexch_channel *channel = traffic_channel(context, NULL);
        for (int i = 0; i < script.n_rounds; i++)
            traffic_run(channel, &script.rounds[i], (traffic_form)(i % TRAFFIC_N_FORMS));
        pexch_channel_destroy(channel);
        pexch_context_destroy(context);
    }
    traffic_script_free(&script);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(the_table_describes_every_setting);
    test_add(values_are_read_as_people_type_them);
    test_add(malformed_options_are_named);
    test_add(names_of_files_are_kept);
    test_add(the_environment_overrides_options);
    test_add(one_malformed_value_fails_everywhere);
    test_add(the_values_of_rank_0_hold);
    test_add(equal_values_in_other_spellings_are_quiet);
    test_add_loop(an_unknown_variable_gets_one_warning, 2);
    test_add(a_variable_in_lower_case_gets_a_warning);
    test_add(extreme_values_still_work);
    return test_main(argc, argv, "3");
}
