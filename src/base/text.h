/* Sentences that are built piece by piece. */
#ifndef PX_BASE_TEXT_H
#define PX_BASE_TEXT_H

#include "base/error.h"

#include <stdio.h>
#include <string.h>

/* Adds to a string, as much as fits. */
PX_PRINTF(3) static inline void px_text_append(char *text, size_t capacity, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + used, capacity - used, format, values);
    va_end(values);
}

#endif
