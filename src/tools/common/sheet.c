#include "tools/common/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 12, COLUMN_GAP = 2 };

/* The length of the UTF-8 character at text, or 0 if it is malformed. */
static size_t character_bytes(const unsigned char *text)
{
    if (text[0] < 0x80)
        return 1;
    size_t length = 2 + (size_t)(text[0] >= 0xE0) + (size_t)(text[0] >= 0xF0);
    unsigned code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0U) != 0x80)
            return 0;
        code = code << 6U | (text[i] & 0x3FU);
    }
    static const unsigned least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    bool valid = text[0] >= 0xC0 && text[0] < 0xF8 && code >= least[length] && code <= 0x10FFFF;
    return valid && !surrogate ? length : 0;
}

/* A file's name may be any bytes, and JSON must be UTF-8. */
static void print_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        size_t length = character_bytes(at);
        if (length == 0 || *at < ' ')
            fprintf(out, "\\u%04x", length == 0 ? 0xFFFDU : *at);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else
            fwrite(at, 1, length, out);
        at += length > 0 ? length : 1;
    }
    fputc('"', out);
}

static void begin_member(px_sheet *sheet, const char *key)
{
    fprintf(sheet->out, "%s\n  \"%s\": ", sheet->begun ? "," : "{", key);
    sheet->begun = true;
}

static void close_table(px_sheet *sheet)
{
    if (sheet->columns && sheet->json)
        fputs("\n  ]", sheet->out);
    sheet->columns = NULL;
}

static int column_width(const px_column *column)
{
    int first = (int)strcspn(column->heading, "\n");
    int second = (int)strlen(column->heading) - first - 1;
    int heading = first > second ? first : second;
    return heading > abs(column->width) ? heading : abs(column->width);
}

/* Blanks are owed until something follows them, so that no line ends in one. */
static void print_aligned(px_sheet *sheet, const px_column *column, const char *text, int length)
{
    int width = column_width(column);
    int padding = width > length ? width - length : 0;
    sheet->blanks_owed += column->width < 0 ? 0 : padding;
    if (length > 0) {
        fprintf(sheet->out, "%*s%.*s", sheet->blanks_owed, "", length, text);
        sheet->blanks_owed = 0;
    }
    sheet->blanks_owed += COLUMN_GAP + (column->width < 0 ? padding : 0);
}

static void end_line(px_sheet *sheet)
{
    fputc('\n', sheet->out);
    fflush(sheet->out);
    sheet->blanks_owed = 0;
}

static void print_headings(px_sheet *sheet, bool upper)
{
    for (const px_column *column = sheet->columns; column->key || column->heading; column++) {
        if (!column->heading)
            continue;
        const char *split = strchr(column->heading, '\n');
        const char *lower = split ? split + 1 : column->heading;
        if (upper)
            print_aligned(sheet, column, column->heading,
                          split ? (int)(split - column->heading) : 0);
        else
            print_aligned(sheet, column, lower, (int)strlen(lower));
    }
    end_line(sheet);
}

static bool has_upper_headings(const px_column *column)
{
    for (; column->key || column->heading; column++)
        if (column->heading && strchr(column->heading, '\n'))
            return true;
    return false;
}

px_sheet *px_sheet_fact(px_sheet *sheet, const char *key, const char *label)
{
    close_table(sheet);
    sheet->fact = (px_column){key, label, 0};
    return sheet;
}

void px_sheet_table(px_sheet *sheet, const char *key, const px_column *columns)
{
    if (!sheet->out)
        return;
    close_table(sheet);
    sheet->columns = sheet->next = columns;
    sheet->n_rows = sheet->n_cells = 0;
    if (sheet->json) {
        begin_member(sheet, key);
        fputc('[', sheet->out);
        return;
    }
    end_line(sheet);
    if (has_upper_headings(columns))
        print_headings(sheet, true);
    print_headings(sheet, false);
}

void px_sheet_note(px_sheet *sheet, const char *format, ...)
{
    close_table(sheet);
    if (!sheet->out || sheet->json)
        return;
    va_list values;
    va_start(values, format);
    vfprintf(sheet->out, format, values);
    va_end(values);
    end_line(sheet);
}

/* literal is the value in JSON, or NULL for text as a string. */
static void print_json_cell(px_sheet *sheet, const char *key, const char *text, const char *literal)
{
    if (!sheet->columns)
        begin_member(sheet, key);
    else if (sheet->n_cells++ > 0)
        fprintf(sheet->out, ", \"%s\": ", key);
    else
        fprintf(sheet->out, "%s\n    {\"%s\": ", sheet->n_rows > 0 ? "," : "", key);
    if (literal)
        fputs(literal, sheet->out);
    else
        print_json_string(sheet->out, text);
}

static void print_text_cell(px_sheet *sheet, const px_column *column, const char *text)
{
    if (sheet->columns) {
        print_aligned(sheet, column, text, (int)strlen(text));
        return;
    }
    fprintf(sheet->out, "%-*s %s", LABEL_WIDTH, column->heading, text);
    end_line(sheet);
}

static void advance(px_sheet *sheet)
{
    sheet->next++;
    if (sheet->next->key || sheet->next->heading)
        return;
    if (sheet->json)
        fputc('}', sheet->out);
    else
        end_line(sheet);
    sheet->next = sheet->columns;
    sheet->n_rows++;
    sheet->n_cells = 0;
}

static void put_cell(px_sheet *sheet, const char *text, const char *literal)
{
    if (!sheet->out)
        return;
    const px_column *column = sheet->columns ? sheet->next : &sheet->fact;
    if (sheet->json && column->key)
        print_json_cell(sheet, column->key, text, literal);
    if (!sheet->json && column->heading)
        print_text_cell(sheet, column, text);
    if (sheet->columns)
        advance(sheet);
}

void px_sheet_text(px_sheet *sheet, const char *text)
{
    put_cell(sheet, text, NULL);
}

void px_sheet_integer(px_sheet *sheet, uint64_t value)
{
    px_short_text digits;
    snprintf(digits.text, sizeof digits.text, "%" PRIu64, value);
    put_cell(sheet, digits.text, digits.text);
}

void px_sheet_bytes(px_sheet *sheet, uint64_t bytes)
{
    if (sheet->json)
        px_sheet_integer(sheet, bytes);
    else
        px_sheet_text(sheet, px_format_bytes(bytes).text);
}

void px_sheet_real(px_sheet *sheet, double value, int decimals)
{
    px_short_text rounded;
    px_short_text full;
    snprintf(rounded.text, sizeof rounded.text, "%.*f", decimals, value);
    snprintf(full.text, sizeof full.text, "%.17g", value);
    bool is_minus_zero = rounded.text[0] == '-' && !strpbrk(rounded.text, "123456789");
    if (isfinite(value))
        put_cell(sheet, is_minus_zero ? rounded.text + 1 : rounded.text, full.text);
    else
        px_sheet_blank(sheet);
}

void px_sheet_blank(px_sheet *sheet)
{
    put_cell(sheet, "-", "null");
}

void px_sheet_end(px_sheet *sheet)
{
    close_table(sheet);
    if (sheet->begun)
        fputs("\n}\n", sheet->out);
    sheet->begun = false;
}

px_short_text px_format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    px_short_text result;
    snprintf(result.text, sizeof result.text, "%.*g %s", amount < 999.5 ? 3 : 4, amount,
             units[unit]);
    return result;
}
