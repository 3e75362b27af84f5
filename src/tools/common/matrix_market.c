#include "tools/common/matrix_market.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct entry {
    int64_t row, column;
    double value;
    size_t line;
    bool mirrored; /* implied by symmetry, not written in the file */
} entry;

typedef struct reader {
    px_lines *lines;
    int field, symmetry;
    int64_t n_rows, n_columns, n_stored;
    entry *entries;
    size_t n_entries, room;
} reader;

/* One word of the banner. */
typedef struct choice {
    const char *what, *advice;
    const char *words[6];
} choice;

enum { REAL, DOUBLE, INTEGER, UNSIGNED_INTEGER, PATTERN };
/* Without complex values, a Hermitian matrix is a symmetric one. */
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

static const choice objects = {"object", "matrix", {"matrix"}};
static const choice formats = {"format", "coordinate", {"coordinate"}};
static const choice fields = {"field",
                              "real, integer, unsigned-integer or pattern",
                              {"real", "double", "integer", "unsigned-integer", "pattern"}};
static const choice symmetries = {"symmetry",
                                  "general, symmetric, skew-symmetric or hermitian",
                                  {"general", "symmetric", "skew-symmetric", "hermitian"}};

static bool read_choice(px_lines *lines, const choice *allowed, int *chosen)
{
    const char *word = px_lines_word(lines);
    for (*chosen = 0; allowed->words[*chosen]; ++*chosen)
        if (strcasecmp(word, allowed->words[*chosen]) == 0)
            return true;
    return px_lines_fail(lines, "the banner's %s must be %s, not \"%.40s\"", allowed->what,
                         allowed->advice, word);
}

/* Passing the banner through printf halves its percent signs, so any number of them will do. */
static bool is_banner(px_lines *lines)
{
    lines->rest += strspn(lines->rest, "% \t");
    return strcasecmp(px_lines_word(lines), "MatrixMarket") == 0;
}

static bool read_banner(reader *self)
{
    px_lines *lines = self->lines;
    int only = 0;
    lines->comment = '%';
    while (px_lines_next(lines) && *lines->rest == '%')
        if (is_banner(lines))
            return read_choice(lines, &objects, &only) && read_choice(lines, &formats, &only) &&
                   read_choice(lines, &fields, &self->field) &&
                   read_choice(lines, &symmetries, &self->symmetry) && px_lines_finish(lines);
    return px_lines_fail(lines, "a Matrix Market file starts with a banner such as "
                                "\"%%%%MatrixMarket matrix coordinate real general\"");
}

/* Moves to the next line that holds more than a comment, and cuts off the comment. */
static bool next_data(px_lines *lines)
{
    while (px_lines_next(lines)) {
        lines->rest[strcspn(lines->rest, "%")] = '\0';
        if (*lines->rest != '\0')
            return true;
    }
    return false;
}

static bool read_sizes(reader *self)
{
    px_lines *lines = self->lines;
    if (!next_data(lines))
        return px_lines_fail(lines, "the file ends before the line \"ROWS COLUMNS ENTRIES\"");
    if (!px_lines_integer(lines, "the number of rows", 0, INT64_MAX, &self->n_rows) ||
        !px_lines_integer(lines, "the number of columns", 0, INT64_MAX, &self->n_columns) ||
        !px_lines_integer(lines, "the number of entries", 0, PX_MATRIX_MOST_ENTRIES,
                          &self->n_stored) ||
        !px_lines_finish(lines))
        return false;
    if (self->symmetry != GENERAL && self->n_rows != self->n_columns)
        return px_lines_fail(lines, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                             symmetries.words[self->symmetry], self->n_rows, self->n_columns);
    int64_t most = 2 * self->n_stored + PX_MATRIX_MOST_SPARE;
    if (self->n_rows > most || self->n_columns > most)
        return px_lines_fail(lines,
                             "%" PRId64 " x %" PRId64 " is too large: with %" PRId64
                             " entries the limit is %" PRId64 " rows and columns",
                             self->n_rows, self->n_columns, self->n_stored, most);
    if (self->n_stored > 0 && (self->n_rows == 0 || self->n_columns == 0))
        return px_lines_fail(lines, "a matrix without rows or columns can have no entries");
    return true;
}

static bool read_value(const reader *self, double *value)
{
    px_lines *lines = self->lines;
    *value = 1;
    if (self->field == PATTERN)
        return true;
    /* Fortran writes the exponent of a double with a D. */
    char *exponent = lines->rest + strspn(lines->rest, "+-.0123456789");
    if (exponent > lines->rest && (*exponent == 'D' || *exponent == 'd'))
        *exponent = 'e';
    if (!px_lines_real(lines, "the value", value))
        return false;
    if (!isfinite(*value))
        return px_lines_fail(lines, "the value must be finite and fit a double");
    const bool is_whole = *value == floor(*value);
    if ((self->field == INTEGER && !is_whole) ||
        (self->field == UNSIGNED_INTEGER && (!is_whole || *value < 0)))
        return px_lines_fail(lines, "the banner says %s, but the value is %g",
                             fields.words[self->field], *value);
    return true;
}

static bool add_entry(reader *self, entry added)
{
    entry *entries =
        px_lines_grow(self->lines, self->entries, &self->room, self->n_entries, sizeof *entries);
    if (!entries)
        return false;
    self->entries = entries;
    entries[self->n_entries++] = added;
    return true;
}

static bool read_entry(reader *self)
{
    px_lines *lines = self->lines;
    int64_t row = 0;
    int64_t column = 0;
    double value = 0;
    if (!px_lines_integer(lines, "the row", 1, self->n_rows, &row) ||
        !px_lines_integer(lines, "the column", 1, self->n_columns, &column) ||
        !read_value(self, &value) || !px_lines_finish(lines))
        return false;
    if (self->symmetry == SKEW_SYMMETRIC && row == column && value != 0)
        return px_lines_fail(lines, "the diagonal of a skew-symmetric matrix must be zero");
    if (!add_entry(self, (entry){row - 1, column - 1, value, lines->number, false}))
        return false;
    if (self->symmetry == GENERAL || row == column)
        return true;
    double image = self->symmetry == SKEW_SYMMETRIC ? -value : value;
    return add_entry(self, (entry){column - 1, row - 1, image, lines->number, true});
}

static bool read_entries(reader *self)
{
    for (int64_t n_read = 0; n_read < self->n_stored; n_read++) {
        if (!next_data(self->lines))
            return px_lines_fail(self->lines,
                                 "the file ends after %" PRId64 " of its %" PRId64 " entries",
                                 n_read, self->n_stored);
        if (!read_entry(self))
            return false;
    }
    if (next_data(self->lines))
        return px_lines_fail(self->lines,
                             "the file holds more entries than the %" PRId64 " that it announces",
                             self->n_stored);
    return !self->lines->failed;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

/* A symmetric file with both triangles may mean each value once or twice, so it is refused. */
static bool sort_entries(reader *self)
{
    if (self->n_entries > 1)
        qsort(self->entries, self->n_entries, sizeof(entry), compare_entries);
    for (size_t i = 1; i < self->n_entries; i++) {
        const entry *a = &self->entries[i - 1];
        const entry *b = &self->entries[i];
        if (a->row == b->row && a->column == b->column && a->mirrored != b->mirrored) {
            self->lines->number = b->line;
            return px_lines_fail(self->lines,
                                 "this entry mirrors the one on line %zu; store one triangle, or "
                                 "write general in the banner",
                                 a->line);
        }
    }
    return true;
}

static bool compress(const reader *self, pexch_csr *matrix)
{
    matrix->global_rows = matrix->n_rows = self->n_rows;
    matrix->global_columns = self->n_columns;
    matrix->row_start = calloc((size_t)self->n_rows + 1, sizeof *matrix->row_start);
    matrix->columns = calloc(self->n_entries + 1, sizeof *matrix->columns);
    matrix->values = calloc(self->n_entries + 1, sizeof *matrix->values);
    if (!matrix->row_start || !matrix->columns || !matrix->values)
        return px_lines_fail(self->lines, "there is not enough memory for this matrix");
    size_t k = 0;
    for (int64_t row = 0; row < self->n_rows; row++) {
        for (; k < self->n_entries && self->entries[k].row == row; k++) {
            matrix->columns[k] = self->entries[k].column;
            matrix->values[k] = self->entries[k].value;
        }
        matrix->row_start[row + 1] = (int64_t)k;
    }
    return true;
}

bool px_matrix_read(pexch_csr *matrix, px_lines *lines)
{
    reader self = {.lines = lines};
    *matrix = (pexch_csr){0};
    bool ok = read_banner(&self) && read_sizes(&self) && read_entries(&self) &&
              sort_entries(&self) && compress(&self, matrix);
    free(self.entries);
    if (!ok)
        px_matrix_free(matrix);
    return ok;
}

void px_matrix_free(pexch_csr *matrix)
{
    free(matrix->row_start);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (pexch_csr){0};
}
