/* The transpose of a matrix of entries, blocked for the cache. It reads a band of a few rows side
 * by side, and so uses up each cache line of both ends while it has it. */
#include "base/inline.h"
#include "copy/kernels.h"

#include <string.h>

/* A band's rows may all fall into one set of the first cache, which has at least 8 ways. A tile of
 * bands stays in that cache, for the lines that two bands share. */
enum { BAND = 8, TILE = 128 };

/* Rows are those of the source. */
typedef struct matrix {
    unsigned char *to;
    const unsigned char *from;
    size_t n_rows, n_columns;
    size_t to_row, to_column, from_row, from_column; /* steps, in bytes */
} matrix;

PX_INLINE void copy_band(matrix m, size_t bytes, size_t n_rows, size_t n_columns)
{
    for (size_t column = 0; column < n_columns; column++) {
#pragma GCC unroll 8
        for (size_t row = 0; row < n_rows; row++)
            memcpy(m.to + row * m.to_row, m.from + row * m.from_row, bytes);
        m.to += m.to_column;
        m.from += m.from_column;
    }
}

PX_INLINE void copy_tiles(matrix m, size_t bytes)
{
    for (size_t column = 0; column < m.n_columns; column += TILE) {
        const size_t n_columns = m.n_columns - column < TILE ? m.n_columns - column : TILE;
        for (size_t row = 0; row < m.n_rows; row += BAND) {
            matrix band = m;
            band.to += row * m.to_row + column * m.to_column;
            band.from += row * m.from_row + column * m.from_column;
            if (m.n_rows - row >= BAND)
                copy_band(band, bytes, BAND, n_columns);
            else
                copy_band(band, bytes, m.n_rows - row, n_columns);
        }
    }
}

/* With constant steps the compiler joins a column's entries into vectors. */
PX_INLINE void copy_sized(matrix m, size_t bytes)
{
    if (m.to_row == bytes && m.from_column == bytes) {
        m.to_row = m.from_column = bytes;
        copy_tiles(m, bytes);
    } else {
        copy_tiles(m, bytes);
    }
}

void px_copy_crossed(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    const bool rows_come_second = copy->axes[0].from_step < copy->axes[1].from_step;
    const px_axis rows = copy->axes[rows_come_second], columns = copy->axes[!rows_come_second];
    const matrix m = {to,
                      from,
                      rows.count,
                      columns.count,
                      rows.to_step,
                      columns.to_step,
                      rows.from_step,
                      columns.from_step};
    if (copy->bytes == 4)
        copy_sized(m, 4);
    else if (copy->bytes == 8)
        copy_sized(m, 8);
    else if (copy->bytes == 16)
        copy_sized(m, 16);
    else
        copy_tiles(m, copy->bytes);
}
