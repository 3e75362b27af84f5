/* The bytes of a benchmark's messages. Every variant writes and reads them with this code, which
 * is cheap so that it hides little of their difference. */
#ifndef PX_TOOLS_PAYLOAD_H
#define PX_TOOLS_PAYLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each word depends on the seed and on its position, so stale and misplaced data are both found. */
void px_payload_fill(void *data, size_t bytes, uint64_t seed);
bool px_payload_holds(const void *data, size_t bytes, uint64_t seed);

#endif
