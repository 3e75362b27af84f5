#include "tools/common/lines.h"

#include "base/descriptor.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char blanks[] = " \t\f\v";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

bool px_lines_open(px_lines *lines, const char *path, px_problem *problem)
{
    bool piped = strcmp(path, "-") == 0;
    px_lines_attach(lines, piped ? stdin : px_stream_of(open(path, O_RDONLY), "r"),
                    piped ? "standard input" : path, problem);
    if (!lines->file) {
        lines->failed = true;
        px_problem_set(problem, "%s: %s", path, strerror(errno));
    }
    return !lines->failed;
}

void px_lines_attach(px_lines *lines, FILE *file, const char *name, px_problem *problem)
{
    *lines = (px_lines){.file = file, .name = name, .problem = problem};
    lines->rest = lines->text;
}

void px_lines_close(px_lines *lines)
{
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    lines->file = NULL;
}

bool px_lines_fail(px_lines *lines, const char *format, ...)
{
    char cause[sizeof lines->problem->text];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    lines->failed = true;
    return px_problem_set(lines->problem, "%s: line %zu: %s", lines->name,
                          lines->number > 0 ? lines->number : 1, cause);
}

/* Gives '\n' for each kind of line end. */
static int next_character(px_lines *lines)
{
    int character = getc_unlocked(lines->file);
    if (character == '\r') {
        character = getc_unlocked(lines->file);
        if (character != '\n')
            ungetc(character, lines->file);
        return '\n';
    }
    if (character == EOF && ferror(lines->file))
        px_lines_fail(lines, "%s", strerror(errno));
    return character;
}

static bool read_line(px_lines *lines)
{
    int character = next_character(lines);
    if (character == EOF)
        return false;
    lines->number++;
    size_t length = 0;
    bool in_comment = false;
    for (; character != '\n' && character != EOF; character = next_character(lines)) {
        if (character < ' ' && !isspace(character))
            return px_lines_fail(lines, "this is not plain text; unpack the file if it is "
                                        "compressed, or save it as UTF-8");
        in_comment = in_comment || character == (unsigned char)lines->comment;
        /* Text that is pasted from a web page has UTF-8's no-break spaces for blanks. */
        if (character == 0xA0 && length > 0 && lines->text[length - 1] == '\xC2')
            lines->text[length - 1] = ' ';
        else if (length < PX_LINE_BYTES)
            lines->text[length++] = (char)character;
        else if (!in_comment)
            return px_lines_fail(lines, "the line is longer than %d bytes", PX_LINE_BYTES);
    }
    while (length > 0 && strchr(blanks, lines->text[length - 1]))
        length--;
    lines->text[length] = '\0';
    return !lines->failed;
}

bool px_lines_next(px_lines *lines)
{
    while (!lines->failed && read_line(lines)) {
        lines->rest = lines->text;
        if (strncmp(lines->rest, byte_order_mark, strlen(byte_order_mark)) == 0)
            lines->rest += strlen(byte_order_mark);
        lines->rest += strspn(lines->rest, blanks);
        if (*lines->rest != '\0')
            return true;
    }
    return false;
}

const char *px_lines_word(px_lines *lines)
{
    char *word = lines->rest;
    char *end = word + strcspn(word, blanks);
    lines->rest = end + strspn(end, blanks);
    *end = '\0';
    return word;
}

bool px_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    intmax_t number = strtoimax(text, &end, 10);
    if (errno != 0 || end == text || end[strspn(end, blanks)] != '\0' || number < least ||
        number > most)
        return false;
    *value = number;
    return true;
}

bool px_lines_integer(px_lines *lines, const char *what, int64_t least, int64_t most,
                      int64_t *value)
{
    const char *word = px_lines_word(lines);
    if (*word == '\0')
        return px_lines_fail(lines, "%s is missing", what);
    if (!px_parse_integer(word, least, most, value))
        return px_lines_fail(
            lines, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%.40s\"", what,
            least, most, word);
    return true;
}

bool px_lines_real(px_lines *lines, const char *what, double *value)
{
    const char *word = px_lines_word(lines);
    if (*word == '\0')
        return px_lines_fail(lines, "%s is missing", what);
    char *end = NULL;
    *value = strtod(word, &end);
    if (*end != '\0')
        return px_lines_fail(lines, "%s must be a number, not \"%.40s\"", what, word);
    return true;
}

bool px_lines_finish(px_lines *lines)
{
    if (*lines->rest != '\0')
        return px_lines_fail(lines, "unexpected \"%.40s\" at the end of the line", lines->rest);
    return true;
}

void *px_lines_grow(px_lines *lines, void *array, size_t *room, size_t index, size_t item_bytes)
{
    if (index < *room)
        return array;
    size_t wanted = index + index / 2 + 16;
    void *grown = realloc(array, wanted * item_bytes);
    if (grown)
        *room = wanted;
    else
        px_lines_fail(lines, "there is not enough memory for this file");
    return grown;
}

bool px_is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *px_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
