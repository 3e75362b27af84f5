/* A temporary file without a name, which is written once and then read once. It has its own buffer,
 * because the exit of a forked child would write stdio's a second time. */
#ifndef PX_CONTEXT_SPOOL_H
#define PX_CONTEXT_SPOOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct px_spool px_spool;

/* If NULL, errno says why. */
px_spool *px_spool_open(void);

/* After a failure nothing more is written, so the file has no gap. */
void px_spool_write(px_spool *spool, const void *data, size_t bytes);

/* Turns from writing to reading. False if anything was lost. */
bool px_spool_rewind(px_spool *spool);

/* False if fewer bytes are left. */
bool px_spool_read(px_spool *spool, void *data, size_t bytes);

/* Accepts NULL. */
void px_spool_close(px_spool *spool);

#endif
