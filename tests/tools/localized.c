/* A solver that takes its locale from the environment. locales.sh gives it one with a decimal
 * comma. */
#include "support/files.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* glibc's newlocale loses its copy of LOCPATH. */
const char *__lsan_default_suppressions(void)
{
    return "leak:__argz_add_sep";
}

static void assert_locale(locale_t expected, const char *half)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%.1f", 0.5);
    ck_assert_str_eq(text, half);
    ck_assert(uselocale((locale_t)0) == expected);
}

/* Rank 1 stays in the C locale. Rank 0 sets the locale of its process, or only that of its thread.
 */
START_TEST(text_is_the_same_in_any_locale)
{
    const char *half = test_rank == 0 ? "0,5" : "0.5";
    locale_t own = LC_GLOBAL_LOCALE;
    if (test_rank == 0 && _i == 0) {
        ck_assert(setlocale(LC_ALL, ""));
    } else if (test_rank == 0) {
        own = newlocale(LC_ALL_MASK, "", (locale_t)0);
        ck_assert(own && uselocale(own));
    }

    setenv("PEXCH_MAX_IN_FLIGHT", "1.5MIB", 1);
    pexch_context *context = NULL;
    files_capture_begin();
    const pexch_status status =
        test_create_politely("TIMEOUT=60.5,ALGORITHM=DIRECT,STATS=ON", &context);
    char *warnings = files_capture_end();
    ASSERT_OK(status);
    ck_assert_str_eq(warnings, "");
    free(warnings);
    assert_locale(own, half);
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        ASSERT(strcmp(setting.name, "timeout") != 0 || strcmp(setting.value, "60.5") == 0,
               "the time-out is %s", setting.value);

    ASSERT_OK(pexch_barrier(context, NULL));
    files_capture_begin();
    pexch_context_destroy(context);
    char *table = files_capture_end();
    assert_locale(own, half);
    const char *times = strstr(table, "seconds");
    ASSERT(test_rank != 0 || (times && files_count(times, ".") == 12 && !strchr(times, ',')),
           "the statistics are: %s", table);
    free(table);

    ASSERT_ERROR(pexch_context_create(MPI_COMM_SELF, "TIMEOT=1", &context), PEXCH_ERR_CONFIG,
                 "the nearest is timeout");
    assert_locale(own, half);

    if (own != LC_GLOBAL_LOCALE)
        freelocale(uselocale(LC_GLOBAL_LOCALE));
    ck_assert(setlocale(LC_ALL, "C"));
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(text_is_the_same_in_any_locale, 2);
    return test_main(argc, argv, "2");
}
