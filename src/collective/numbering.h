/* A step of a create call that numbers things across the ranks. */
#ifndef PX_COLLECTIVE_NUMBERING_H
#define PX_COLLECTIVE_NUMBERING_H

#include "channel/setup.h"

/* Collective. The sum of count over the lower ranks and over all; none may exceed INT64_MAX. False
 * if that or anything before has failed on any rank. what names the things counted. */
bool px_setup_number(px_setup *setup, const char *what, uint64_t count, int64_t *first,
                     int64_t *total);

#endif
