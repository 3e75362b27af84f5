/* The settings' parser. An input's first line is the options, and each further line NAME=VALUE a
 * variable of the environment. Whatever is accepted is in range, and reads back as it is shown. */
#include "fuzz.h"

#include "base/settings.h"

#include <limits.h>
#include <unistd.h>

enum { MOST_VARIABLES = 32 };

static void check_ranges(const px_settings *settings)
{
    REQUIRE(settings->max_comms_size >= 1 && settings->max_comms_size <= INT_MAX);
    REQUIRE(settings->algorithm >= PX_AUTO && settings->algorithm < PX_NEIGHBORS);
    REQUIRE(settings->ranks_per_node >= 0 && settings->threads >= 0 && settings->timeout >= 0);
    REQUIRE(memchr(settings->stats, '\0', sizeof settings->stats));
    REQUIRE(memchr(settings->trace, '\0', sizeof settings->trace));
}

static void check_shown(size_t index, const pexch_setting *shown)
{
    char variable[2 * PX_PATH_BYTES];
    snprintf(variable, sizeof variable, "%s=%s", shown->variable, shown->value);
    char **inherited = environ;
    environ = (char *[]){variable, NULL};
    px_settings again;
    px_error error = {0};
    pexch_setting reread;
    REQUIRE(px_settings_parse(&again, NULL, &error) == PEXCH_OK);
    environ = inherited;
    REQUIRE(px_settings_describe(&again, index, &reread));
    REQUIRE(strcmp(reread.value, shown->value) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *options = strndup(size > 0 ? (const char *)data : "", size);
    REQUIRE(options);
    char *variables[MOST_VARIABLES + 1] = {NULL};
    char *rest = options;
    strsep(&rest, "\n");
    /* An environment has no empty entries, and getenv reads past the end of one. */
    for (int count = 0; rest && count < MOST_VARIABLES;) {
        char *variable = strsep(&rest, "\n");
        if (*variable)
            variables[count++] = variable;
    }

    char **inherited = environ;
    environ = variables;
    px_settings settings;
    px_error error = {0};
    pexch_status status = px_settings_parse(&settings, options, &error);
    REQUIRE(px_settings_find_unknown(true) <= MOST_VARIABLES);
    environ = inherited;

    REQUIRE(status == PEXCH_OK || (status == PEXCH_ERR_CONFIG && error.text[0] != '\0'));
    if (status == PEXCH_OK) {
        check_ranges(&settings);
        pexch_setting shown;
        for (size_t i = 0; px_settings_describe(&settings, i, &shown); i++)
            check_shown(i, &shown);
    }
    free(options);
    return 0;
}
