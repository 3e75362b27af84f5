/* Whatever the .pattern reader accepts keeps the promises of its header. */
#include "fuzz.h"

#include "tools/common/pattern.h"

static void check_round(const px_pattern *pattern, size_t first, size_t end)
{
    REQUIRE(first <= end && end <= pattern->n_messages);
    int64_t previous = -1;
    for (size_t i = first; i < end; i++) {
        const px_pattern_message *message = &pattern->messages[i];
        int64_t pair = (int64_t)message->source * pattern->n_ranks + message->destination;
        REQUIRE(message->source >= 0 && message->source < pattern->n_ranks);
        REQUIRE(message->destination >= 0 && message->destination < pattern->n_ranks);
        REQUIRE(message->bytes > 0 && message->bytes <= PX_PATTERN_MOST_BYTES);
        REQUIRE(pair > previous);
        previous = pair;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    px_problem problem = {""};
    px_lines lines;
    px_pattern pattern;
    fuzz_open(&lines, data, size, &problem);
    bool ok = px_pattern_read(&pattern, &lines);
    fuzz_close(&lines, ok);
    if (!ok)
        return 0;
    REQUIRE(pattern.n_ranks >= 1 && pattern.n_ranks <= PX_PATTERN_MOST_RANKS);
    REQUIRE(pattern.round_start[0] == 0);
    REQUIRE(pattern.round_start[pattern.n_rounds] == pattern.n_messages);
    for (size_t r = 0; r < pattern.n_rounds; r++)
        check_round(&pattern, pattern.round_start[r], pattern.round_start[r + 1]);
    /* Each name first occurs after those before it. */
    size_t n_seen = 0;
    for (size_t r = 0; r < pattern.n_rounds; r++) {
        REQUIRE(pattern.round_name[r] <= n_seen);
        n_seen += pattern.round_name[r] == n_seen;
    }
    REQUIRE(n_seen == pattern.n_names);
    for (size_t i = 0; i < pattern.n_names; i++)
        REQUIRE(pattern.names[i].kind < PX_KIND_COUNT && pattern.names[i].text);
    px_pattern_free(&pattern);
    return 0;
}
