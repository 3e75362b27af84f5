#include "base/values.h"

#include <ctype.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Below this, doubles hold every whole number. */
static const double largest_number = 0x1p53;

px_span px_span_trimmed(const char *start, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*start); length--)
        start++;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    return (px_span){start, length};
}

bool px_span_is(px_span text, const char *word)
{
    return strlen(word) == text.length && strncasecmp(text.start, word, text.length) == 0;
}

/* The solver's locale may write numbers with a comma, so it is not asked. */
static bool read_leading_number(px_span text, double *number, px_span *rest)
{
    char digits[64];
    snprintf(digits, sizeof digits, "%.*s", (int)text.length, text.start);
    digits[strspn(digits, "0123456789+-.eE")] = '\0';
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end = NULL;
    *number = strtod_l(digits, &end, plain);
    freelocale(plain);
    const size_t used = (size_t)(end - digits);
    *rest = px_span_trimmed(text.start + used, text.length - used);
    return used > 0 && *number > -largest_number && *number < largest_number;
}

bool px_read_number(px_span text, const char *unit, double *number)
{
    px_span rest;
    return read_leading_number(text, number, &rest) && (rest.length == 0 || px_span_is(rest, unit));
}

static const char unit_prefixes[] = "KMGT";

bool px_read_size(px_span text, double *bytes)
{
    px_span unit;
    if (!read_leading_number(text, bytes, &unit))
        return false;
    const char *prefix =
        unit.length > 0 ? strchr(unit_prefixes, toupper((unsigned char)*unit.start)) : NULL;
    if (prefix) {
        *bytes *= (double)(UINT64_C(1024) << 10 * (prefix - unit_prefixes));
        unit = (px_span){unit.start + 1, unit.length - 1};
    }
    const bool known = unit.length == 0 || px_span_is(unit, "B") ||
                       (prefix && (px_span_is(unit, "iB") || px_span_is(unit, "i")));
    return known && *bytes > -largest_number && *bytes < largest_number &&
           *bytes == (double)(int64_t)*bytes;
}

void px_show_size(size_t bytes, char *text, size_t capacity)
{
    size_t power = 0;
    for (; bytes > 0 && bytes % 1024 == 0 && unit_prefixes[power]; power++)
        bytes /= 1024;
    if (power == 0)
        snprintf(text, capacity, "%zu", bytes);
    else
        snprintf(text, capacity, "%zu%ciB", bytes, unit_prefixes[power - 1]);
}

px_span px_choice_at(const char *choices, int position)
{
    for (; position > 0 && *choices; position--) {
        choices += strcspn(choices, "|");
        choices += *choices == '|';
    }
    return (px_span){choices, strcspn(choices, "|")};
}

static int find_word(px_span text, const char *choices)
{
    for (int position = 0;; position++) {
        const px_span word = px_choice_at(choices, position);
        if (word.length == 0)
            return -1;
        if (word.length == text.length && strncasecmp(word.start, text.start, word.length) == 0)
            return position;
    }
}

int px_read_choice(px_span text, const char *choices)
{
    static const px_span on = {"on", 2}, off = {"off", 3}, automatic = {"auto", 4};
    if (find_word(text, "off|no|false|0") >= 0)
        return find_word(off, choices);
    if (find_word(text, "on|yes|true|1") >= 0 && find_word(off, choices) >= 0)
        return find_word(find_word(on, choices) >= 0 ? on : automatic, choices);
    return find_word(text, choices);
}
