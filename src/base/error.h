/* Failures as sentences, and warnings. */
#ifndef PX_BASE_ERROR_H
#define PX_BASE_ERROR_H

#include "base/inline.h"

#include <pexch.h>
#include <stdarg.h>

#define PX_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { PX_SENTENCE_BYTES = 480 };

/* Plain data, so that it can be sent to the ranks that must learn of it. */
typedef struct px_error {
    pexch_status status;
    int rank; /* where it was found */
    char text[PX_SENTENCE_BYTES];
} px_error;

/* Keeps the first failure, as later ones mostly follow from it. Returns the status kept. */
PX_COLD PX_PRINTF(3) pexch_status
    px_error_set(px_error *error, pexch_status status, const char *format, ...);
PX_COLD pexch_status px_error_vset(px_error *error, pexch_status status, const char *format,
                                   va_list values);

/* Both set pexch_last_error and return the status. label is a handle's name, or NULL. */
PX_COLD pexch_status px_error_report(const px_error *error, const char *call, const char *label);
PX_COLD PX_PRINTF(3) pexch_status
    px_refuse(const char *call, pexch_status status, const char *format, ...);

PX_COLD PX_PRINTF(1) void px_warn(const char *format, ...);

#endif
