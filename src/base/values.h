/* The kinds of value that a setting can have, as people type them. */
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

/* Whatever the letter case. */
bool px_span_is(px_span text, const char *word);

/* A whole number of bytes, perhaps negative, with an optional unit: 65536, 64k, 1.5 MiB. */
bool px_read_size(px_span text, double *bytes);
void px_show_size(size_t bytes, char *text, size_t capacity);

/* A decimal number with nothing after it but, optionally, the unit. */
bool px_read_number(px_span text, const char *unit, double *number);

/* The position of a word in a list such as "auto|off", or -1. Yes, true and 1 mean on; and on means
 * auto in a list without it. No, false and 0 mean off. */
int px_read_choice(px_span text, const char *choices);
px_span px_choice_at(const char *choices, int position);

#endif
