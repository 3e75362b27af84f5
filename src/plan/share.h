/* Splitting things evenly. */
#ifndef PX_PLAN_SHARE_H
#define PX_PLAN_SHARE_H

#include <stdint.h>

/* floor(total * part / parts), without overflow. */
static inline int64_t px_share_start(int64_t total, int parts, int part)
{
    return total / parts * part + total % parts * part / parts;
}

#endif
