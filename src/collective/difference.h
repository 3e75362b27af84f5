/* The difference between two arrays of equal size, as the low-order bytes in which their words
 * differ. A word is an element, or a part of up to 8 bytes that divides it. */
#ifndef PX_COLLECTIVE_DIFFERENCE_H
#define PX_COLLECTIVE_DIFFERENCE_H

#include <stddef.h>

/* How much more than bytes the encoder may write before it gives up. */
enum { PX_DIFFERENCE_SLACK = 32 };

/* Writes what turns before into after, and returns its size: 0 if they are equal, and bytes or more
 * if it would save nothing, in which case it is incomplete. */
size_t px_difference_encode(unsigned char *difference, const void *before, const void *after,
                            size_t bytes, size_t elem_size);

/* Turns before into after, in place. */
void px_difference_apply(void *array, size_t elem_size, const unsigned char *difference,
                         size_t difference_bytes);

#endif
