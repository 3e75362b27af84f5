#include "tools/bench/candidates.h"

#include <stdlib.h>
#include <string.h>

bool px_candidates_add(px_candidates *candidates, const px_bench *bench,
                       const pexch_context *context, const char *name, const char *values)
{
    pexch_setting setting = px_bench_find_setting(context, name);
    const char *held = getenv(setting.variable);
    if (!px_bench_all(bench, bench->rank != 0 || !held || *held == '\0'))
        return false;
    const char *word = values ? values : setting.choices;
    while (*word != '\0' && candidates->count < PX_MOST_CANDIDATES) {
        px_candidate candidate = {.variable = setting.variable};
        size_t length = strcspn(word, "|");
        snprintf(candidate.value, sizeof candidate.value, "%.*s", (int)length, word);
        snprintf(candidate.option, sizeof candidate.option, "%s=%s", name, candidate.value);
        if (strcmp(candidate.value, setting.value) != 0)
            candidates->items[candidates->count++] = candidate;
        word += length + strspn(word + length, "|");
    }
    return true;
}
