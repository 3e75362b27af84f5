/* The last error, in Fortran's terms.
 *
 * The library's sentence is reworded here and not where it is made, as it may come from another
 * rank, and one context can serve both languages. */
#include "binding.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[PX_ERROR_BYTES];

PX_EXPORT const char *pexch_fortran_last_error(void)
{
    return last_error;
}

pexch_status px_binding_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return PEXCH_ERR_ARGUMENT;
}

__attribute__((format(printf, 1, 2))) static void append(const char *format, ...)
{
    const size_t used = strlen(last_error);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error + used, sizeof last_error - used, format, arguments);
    va_end(arguments);
}

/* The length of what names the call and its handle, as in: pexch_plan_update("halo") */
static int title_length(const char *sentence)
{
    const size_t name = strcspn(sentence, "(: ");
    const char *end = sentence[name] == '(' ? strstr(sentence, "\") on rank ") : NULL;
    return (int)(end ? (size_t)(end + 2 - sentence) : name);
}

/* If text opens with a position that C counts from 0, appends it counted from 1. Returns the rest.
 */
static const char *append_position(const char *text)
{
    static const char *const leads[] = {" axis ",      " axis is ",   " block ", " field ",
                                        " step ",      " ghost ",     " entry ", " skip_low(",
                                        " skip_high(", " staggered(", "_ids["};
    for (size_t k = 0; k < sizeof leads / sizeof *leads; k++) {
        const size_t length = strlen(leads[k]);
        if (strncmp(text, leads[k], length) != 0 || !isdigit((unsigned char)text[length]))
            continue;
        char *rest;
        const unsigned long long position = strtoull(text + length, &rest, 10) + 1;
        if (*rest != ']') {
            append("%s%llu", leads[k], position);
            return rest;
        }
        append("%.*s(%llu)", (int)length - 1, leads[k], position);
        return rest + 1;
    }
    return text;
}

/* The same for C's word for what is not there. */
static const char *append_absence(const char *text)
{
    static const char *const phrases[][2] = {{" has NULL data", " has no data"},
                                             {" is NULL", " is missing"}};
    for (size_t k = 0; k < sizeof phrases / sizeof *phrases; k++)
        if (strncmp(text, phrases[k][0], strlen(phrases[k][0])) == 0) {
            append("%s", phrases[k][1]);
            return text + strlen(phrases[k][0]);
        }
    return text;
}

/* A NULL array stands for a fault that only its own rank knows. */
static void append_reworded(const char *cause)
{
    const char *null_array = strstr(cause, " is NULL, but its count is ");
    while (*cause && cause != null_array) {
        const char *rest = append_position(cause);
        if (rest == cause)
            rest = append_absence(cause);
        if (rest == cause)
            append("%c", *rest++);
        cause = rest;
    }
    if (null_array)
        append(" was refused on that rank, or has no data");
}

/* Whether the library only speaks of what was passed to it in order to be refused. */
static bool is_about_stand_in(const char *cause)
{
    return strstr(cause, "NULL") || strstr(cause, "PEXCH_BYTE");
}

static void keep_error(pexch_status status, const char *fault)
{
    const char *sentence = pexch_last_error();
    const int title = title_length(sentence);
    const char *cause = sentence + title;
    snprintf(last_error, sizeof last_error, "%.*s", title, sentence);
    if (status == PEXCH_ERR_ARGUMENT && fault) {
        append(" on this rank: %s", fault);
        if (is_about_stand_in(cause))
            return;
        append("; also");
    }
    append_reworded(cause);
}

pexch_status px_finish(pexch_status status, const char *fault, px_pending *pending)
{
    if (pending)
        pending->fault = fault;
    if (status != PEXCH_OK)
        keep_error(status, fault);
    return status;
}
