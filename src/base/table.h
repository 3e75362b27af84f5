/* uthash and utlist, set up for a library that must not exit. */
#ifndef PX_BASE_TABLE_H
#define PX_BASE_TABLE_H

/* After an insertion that found no memory, the item's hh.tbl is NULL. */
#define HASH_NONFATAL_OOM 1

/* utlist asserts its arguments, and a library must not abort. */
#ifndef NDEBUG
#define NDEBUG
#endif

#include <uthash.h>
#include <utlist.h>

/* Ranks are spread well enough by one multiplication, which matters on the path of a message. */
static inline unsigned px_hash_rank(int rank)
{
    return (unsigned)rank * 2654435761U >> 8;
}

#define PX_FIND_RANK(table, wanted, found)                                                         \
    HASH_FIND_BYHASHVALUE(hh, table, &(wanted), sizeof(int), px_hash_rank(wanted), found)
#define PX_ADD_RANK(table, item)                                                                   \
    HASH_ADD_BYHASHVALUE(hh, table, rank, sizeof(int), px_hash_rank((item)->rank), item)

#endif
