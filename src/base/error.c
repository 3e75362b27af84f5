#include "base/error.h"

#include <stdio.h>

static _Thread_local char last_error[2 * PX_SENTENCE_BYTES];

const char *pexch_last_error(void)
{
    return last_error;
}

pexch_status px_error_vset(px_error *error, pexch_status status, const char *format, va_list values)
{
    if (error->status == PEXCH_OK) {
        error->status = status;
        vsnprintf(error->text, sizeof error->text, format, values);
    }
    return error->status;
}

pexch_status px_error_set(px_error *error, pexch_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    status = px_error_vset(error, status, format, values);
    va_end(values);
    return status;
}

pexch_status px_error_report(const px_error *error, const char *call, const char *label)
{
    if (label)
        snprintf(last_error, sizeof last_error, "%s(\"%.200s\") on rank %d: %s", call, label,
                 error->rank, error->text);
    else
        snprintf(last_error, sizeof last_error, "%s on rank %d: %s", call, error->rank,
                 error->text);
    return error->status;
}

pexch_status px_refuse(const char *call, pexch_status status, const char *format, ...)
{
    px_error error = {.status = PEXCH_OK};
    va_list values;
    va_start(values, format);
    px_error_vset(&error, status, format, values);
    va_end(values);
    snprintf(last_error, sizeof last_error, "%s: %s", call, error.text);
    return status;
}

void px_warn(const char *format, ...)
{
    /* One write, so that the lines of several ranks do not mingle. */
    char text[2 * PX_SENTENCE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "pexch: %s\n", text);
}
