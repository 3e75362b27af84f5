/* How every variant writes its data and reads its result in a round. Without this the data would
 * sit unchanged in the readers' caches; done slowly, it would hide what is being timed. */
#ifndef PX_TOOLS_STAMP_H
#define PX_TOOLS_STAMP_H

#include <stdbool.h>
#include <string.h>

static inline void px_stamp(double *values, size_t count, double stamp)
{
    /* Compilers turn a line of fixed length into vector stores even at -O2. */
    const double line[] = {stamp, stamp, stamp, stamp, stamp, stamp, stamp, stamp};
    const size_t length = sizeof line / sizeof *line;
    for (; count >= length; count -= length, values += length)
        memcpy(values, line, sizeof line);
    for (size_t i = 0; i < count; i++)
        values[i] = stamp;
}

/* Whether all the values, of which there is at least one, are the stamp. */
static inline bool px_is_stamped(const double *values, size_t count, double stamp)
{
    const void *bytes = values;
    return values[0] == stamp &&
           (count == 1 || memcmp(bytes, values + 1, (count - 1) * sizeof *values) == 0);
}

#endif
