#include "base/values.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Below this, doubles hold every whole number. */
static const double largest_number = 0x1p53;
enum { LARGEST_EXPONENT = 200 };

/* Pasted text may have a no-break space, a byte order mark or curly quotes. */
static const char *const blanks[] = {" ",  "\t",       "\n",           "\r", "\f",
                                     "\v", "\xc2\xa0", "\xef\xbb\xbf", NULL};
static const char *const quotes[] = {
    "\"", "'", "\xe2\x80\x9c", "\xe2\x80\x9d", "\xe2\x80\x98", "\xe2\x80\x99", NULL};

/* The length of the mark that the text starts with, or 0. */
static size_t leading(px_span text, const char *const *marks)
{
    for (; *marks; marks++)
        if (strlen(*marks) <= text.length && memcmp(text.start, *marks, strlen(*marks)) == 0)
            return strlen(*marks);
    return 0;
}

static size_t trailing(px_span text, const char *const *marks)
{
    for (; *marks; marks++) {
        const size_t length = strlen(*marks);
        if (length <= text.length && memcmp(text.start + text.length - length, *marks, length) == 0)
            return length;
    }
    return 0;
}

px_span px_span_trimmed(const char *start, size_t length)
{
    px_span text = {start, length};
    for (size_t blank; (blank = leading(text, blanks)) > 0; text.length -= blank)
        text.start += blank;
    for (size_t blank; (blank = trailing(text, blanks)) > 0;)
        text.length -= blank;
    return text;
}

size_t px_quotation_length(px_span text)
{
    const size_t width = leading(text, quotes);
    for (size_t at = width; width > 0 && at + width <= text.length; at++)
        if (text.start[at] == *text.start && leading((px_span){text.start + at, width}, quotes))
            return at + width;
    return 0;
}

px_span px_span_unquoted(const char *start, size_t length)
{
    px_span text = px_span_trimmed(start, length);
    while (text.length > 0 && px_quotation_length(text) == text.length) {
        const size_t width = leading(text, quotes);
        text = px_span_trimmed(text.start + width, text.length - 2 * width);
    }
    return text;
}

bool px_has_stray_quote(px_span text)
{
    return leading(text, quotes) || trailing(text, quotes);
}

bool px_span_is(px_span text, const char *word)
{
    return strlen(word) == text.length && strncasecmp(text.start, word, text.length) == 0;
}

static px_span after(px_span text, size_t used)
{
    return px_span_trimmed(text.start + used, text.length - used);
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

static size_t count_digits(px_span text, size_t from)
{
    size_t end = from;
    while (end < text.length && isdigit((unsigned char)text.start[end]))
        end++;
    return end - from;
}

bool px_is_ambiguous(px_span text)
{
    const size_t first = text.length > 0 && (*text.start == '-' || *text.start == '+');
    const size_t n_leading = count_digits(text, first), mark = first + n_leading, end = mark + 4;
    return n_leading >= 1 && n_leading <= 3 && text.start[first] != '0' && end <= text.length &&
           (text.start[mark] == '.' || text.start[mark] == ',') &&
           count_digits(text, mark + 1) == 3 &&
           (end == text.length || tolower((unsigned char)text.start[end]) != 'e');
}

static bool read_leading_number(px_span text, double *number, px_span *rest)
{
    if (px_is_ambiguous(text))
        return false;
    char digits[64];
    snprintf(digits, sizeof digits, "%.*s", (int)text.length, text.start);
    digits[strspn(digits, "0123456789+-.eE")] = '\0';
    /* An overflow in strtod would kill a solver that traps floating-point errors. */
    const char *exponent = strpbrk(digits, "eE");
    if (exponent && strtol(exponent + 1, NULL, 10) > LARGEST_EXPONENT)
        return false;
    char *end = NULL;
    *number = strtod(digits, &end);
    *rest = after(text, (size_t)(end - digits));
    return end > digits && *number > -largest_number && *number < largest_number;
}

bool px_read_number(px_span text, double *number)
{
    px_span rest;
    return read_leading_number(text, number, &rest) && rest.length == 0;
}

/* Reads the unit at the start of text, and moves past it. Gives 0 if there is none. */
static double take_time_unit(px_span *text)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"us|usec|microsecond|microseconds", 1e-6},
                 {"ms|msec|millisecond|milliseconds", 1e-3},
                 {"s|sec|secs|second|seconds", 1},
                 {"m|min|mins|minute|minutes", 60},
                 {"h|hr|hrs|hour|hours", 3600},
                 {"d|day|days", 86400}};
    px_span name = {text->start, 0};
    while (name.length < text->length && isalpha((unsigned char)name.start[name.length]))
        name.length++;
    *text = after(*text, name.length);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (find_word(name, units[i].names) >= 0)
            return units[i].seconds;
    return 0;
}

/* Slurm's forms: M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
static bool read_clock(px_span text, double *seconds)
{
    enum { DAYS, HOURS, MINUTES, SECONDS, N_UNITS, MOST_DIGITS = 9 };
    static const double unit_seconds[N_UNITS] = {86400, 3600, 60, 1};
    const bool has_days = memchr(text.start, '-', text.length);
    int n_colons = 0;
    for (size_t at = 0; at < text.length; at++)
        n_colons += text.start[at] == ':';
    if (n_colons > SECONDS - HOURS)
        return false;
    *seconds = 0;
    size_t at = 0;
    for (int unit = has_days ? DAYS : SECONDS - n_colons; unit < N_UNITS; unit++, at++) {
        const size_t n_digits = count_digits(text, at);
        double count = 0;
        if (n_digits > MOST_DIGITS || !px_read_number((px_span){text.start + at, n_digits}, &count))
            return false;
        *seconds += count * unit_seconds[unit];
        at += n_digits;
        if (at == text.length)
            return true;
        if (text.start[at] != (unit == DAYS ? '-' : ':'))
            return false;
    }
    return false;
}

bool px_read_seconds(px_span text, double *seconds)
{
    if (px_read_number(text, seconds))
        return *seconds >= 0;
    if (read_clock(text, seconds))
        return true;
    *seconds = 0;
    do {
        double number = 0;
        if (!read_leading_number(text, &number, &text) || number < 0)
            return false;
        const double unit = take_time_unit(&text);
        if (unit == 0)
            return false;
        *seconds += number * unit;
    } while (text.length > 0);
    return *seconds < largest_number;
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
    const bool known = unit.length == 0 || find_word(unit, "B|byte|bytes") >= 0 ||
                       (prefix && find_word(unit, "iB|i") >= 0);
    if (!known || *bytes <= -largest_number || *bytes >= largest_number)
        return false;
    const double whole = (double)(int64_t)*bytes;
    const bool usable = whole == *bytes || (prefix && whole != 0);
    *bytes = whole;
    return usable;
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

bool px_means_off(px_span text)
{
    return find_word(text, "off|no|n|false|f|.false.|.f.|0|none|never|disable|disabled") >= 0;
}

int px_read_choice(px_span text, const char *choices)
{
    static const px_span on = {"on", 2}, off = {"off", 3}, automatic = {"auto", 4};
    if (px_means_off(text))
        return find_word(off, choices);
    if (find_word(text, "on|yes|y|true|t|.true.|.t.|1|enable|enabled") >= 0 &&
        find_word(off, choices) >= 0)
        return find_word(find_word(on, choices) >= 0 ? on : automatic, choices);
    return find_word(text, choices);
}
