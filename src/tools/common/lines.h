/* Reads a text file by lines and words, however it was saved: with a byte order mark, any line
 * ends, empty lines, tabs and extra blanks. A failure reads "FILE: line N: cause". */
#ifndef PX_TOOLS_LINES_H
#define PX_TOOLS_LINES_H

#include "tools/common/problem.h"

#include <stdint.h>
#include <stdio.h>

enum { PX_LINE_BYTES = 4096 };

typedef struct px_lines {
    FILE *file;
    const char *name;
    px_problem *problem;
    size_t number; /* of the current line, from 1; of the last one at the end of the file */
    bool failed;
    char comment; /* starts a comment, which may be of any length; the format's reader sets it */
    char *rest;   /* what is unread of the current line, without blanks around it */
    char text[PX_LINE_BYTES + 1];
} px_lines;

/* The path "-" is standard input. */
bool px_lines_open(px_lines *lines, const char *path, px_problem *problem);
/* Reads a stream that is open already, as from fmemopen, and takes it over. */
void px_lines_attach(px_lines *lines, FILE *file, const char *name, px_problem *problem);
void px_lines_close(px_lines *lines);

/* Moves to the next line that is not blank. False at the end of the file, and once failed. */
bool px_lines_next(px_lines *lines);

/* The line's next word; empty if there is none. */
const char *px_lines_word(px_lines *lines);

/* Read the next word as a number. what names it in a failure, as "the source rank". */
bool px_lines_integer(px_lines *lines, const char *what, int64_t least, int64_t most,
                      int64_t *value);
bool px_lines_real(px_lines *lines, const char *what, double *value);

/* Fails if the line holds another word. */
bool px_lines_finish(px_lines *lines);

/* Blames the current line. Returns false. */
PX_FORMAT(2) bool px_lines_fail(px_lines *lines, const char *format, ...);

/* Returns array with room for index, or NULL after a failure that leaves it as it was. */
void *px_lines_grow(px_lines *lines, void *array, size_t *room, size_t index, size_t item_bytes);

/* Whether all of text is a decimal integer in the range. */
bool px_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value);

/* Whether both paths lead to one existing file. */
bool px_is_same_file(const char *first, const char *second);

/* What follows the last slash. */
const char *px_base_name(const char *path);

#endif
