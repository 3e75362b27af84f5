/* Results, written once and printed either as text or as one JSON object.
 *
 *     px_sheet_integer(px_sheet_fact(sheet, "ranks", "Ranks"), 2);
 *     px_sheet_table(sheet, "sizes", columns);
 *     px_sheet_bytes(sheet, 4096);       cells fill the rows from left to right
 *     px_sheet_real(sheet, 1.25, 2);
 */
#ifndef PX_TOOLS_SHEET_H
#define PX_TOOLS_SHEET_H

#include "tools/common/problem.h"

#include <stdint.h>
#include <stdio.h>

/* A list of columns ends with {0}. */
typedef struct px_column {
    const char *key;     /* in JSON; NULL for a column of the text alone */
    const char *heading; /* in text, where "\n" starts a second line; NULL for JSON alone */
    int width;           /* at least, in text; negative aligns to the left */
} px_column;

typedef struct px_sheet {
    FILE *out; /* NULL prints nothing, as on all ranks but the first */
    bool json;
    bool begun;
    px_column fact;
    const px_column *columns; /* of the open table */
    const px_column *next;    /* the column of the next cell */
    size_t n_rows, n_cells;   /* printed in the open table, and in its open row */
    int blanks_owed;
} px_sheet;

/* The next cell is a named value. key and label may be NULL, as in a column. Returns sheet. */
px_sheet *px_sheet_fact(px_sheet *sheet, const char *key, const char *label);

/* The cells up to the next fact, table or note are rows. In JSON, a list of objects. */
void px_sheet_table(px_sheet *sheet, const char *key, const px_column *columns);

/* A line of the text that JSON leaves out. The format may start with "\n" to set it apart. */
PX_FORMAT(2) void px_sheet_note(px_sheet *sheet, const char *format, ...);

void px_sheet_text(px_sheet *sheet, const char *text);
void px_sheet_integer(px_sheet *sheet, uint64_t value);
/* "4 KiB" in text, 4096 in JSON. */
void px_sheet_bytes(px_sheet *sheet, uint64_t bytes);
/* JSON gets every digit. A value that is not finite, as NAN for "does not apply", is blank. */
void px_sheet_real(px_sheet *sheet, double value, int decimals);
/* "-" in text, null in JSON. */
void px_sheet_blank(px_sheet *sheet);

void px_sheet_end(px_sheet *sheet);

typedef struct px_short_text {
    char text[32];
} px_short_text;

/* As "512 B", "4 KiB" or "1.17 GiB". */
px_short_text px_format_bytes(uint64_t bytes);

#endif
