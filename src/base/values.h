/* The kinds of value that a setting can have, as people type them. Call these in the C locale. */
#ifndef PX_BASE_VALUES_H
#define PX_BASE_VALUES_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a string. */
typedef struct px_span {
    const char *start;
    size_t length;
} px_span;

px_span px_span_trimmed(const char *start, size_t length);

/* Trimmed, and without the quotes that enclose all of it. */
px_span px_span_unquoted(const char *start, size_t length);

/* From the quote that the text starts with to its partner, both included; or 0. */
size_t px_quotation_length(px_span text);

/* Whether unquoted text still starts or ends with a quote. */
bool px_has_stray_quote(px_span text);

/* Whether the text starts with a number such as 1.000, which is one in some countries and a
 * thousand in others. No reader below takes it. */
bool px_is_ambiguous(px_span text);

/* Whatever the letter case. */
bool px_span_is(px_span text, const char *word);

/* Bytes, perhaps negative, with an optional unit: 65536, 64k, 1.1 MiB. A part of a byte is refused,
 * unless a unit leaves it over: then it is dropped. */
bool px_read_size(px_span text, double *bytes);
void px_show_size(size_t bytes, char *text, size_t capacity);

/* A decimal number with nothing after it. */
bool px_read_number(px_span text, double *number);

/* A number of seconds from 0, a time with units (500ms, 2 min, 1h30m), or one of Slurm's (10:00,
 * 1-12:00:00). */
bool px_read_seconds(px_span text, double *seconds);

/* Whether the text is one of the ways to say off: no, false, none, 0 and the like. */
bool px_means_off(px_span text);

/* The position of a word in a list such as "auto|off", or -1. On and off have many spellings, and
 * on means auto in a list without it. */
int px_read_choice(px_span text, const char *choices);
px_span px_choice_at(const char *choices, int position);

#endif
