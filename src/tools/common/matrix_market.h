/* The reader of Matrix Market coordinate files: real, integer or pattern values in general,
 * symmetric or skew-symmetric storage. Calls neither MPI nor pexch. */
#ifndef PX_TOOLS_MATRIX_MARKET_H
#define PX_TOOLS_MATRIX_MARKET_H

#include "tools/common/lines.h"

#include <pexch.h>

/* Empty rows and columns cost memory that the file does not pay for in length, so a matrix may
 * have only this many more of either than twice its stored entries. */
enum { PX_MATRIX_MOST_SPARE = 10 * 1000 * 1000 };
#define PX_MATRIX_MOST_ENTRIES (INT64_C(1) << 40)

/* Gives the whole matrix with both triangles, each row sorted by column. A pattern's values are 1.
 * Entries that repeat a position stay apart, and so add up in a product. Memory follows what the
 * file holds, never what it claims. A failure leaves nothing to free. */
bool px_matrix_read(pexch_csr *matrix, px_lines *lines);

void px_matrix_free(pexch_csr *matrix);

#endif
