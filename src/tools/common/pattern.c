#include "tools/common/pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

const char *const px_pattern_kinds[PX_KIND_COUNT] = {"channel", "neighbors", "plan", "known"};

/* Finds a name's index by its text. */
typedef struct known_name {
    uint32_t index;
    UT_hash_handle hh;
} known_name;

/* A message of the round being read, with its line for blame. */
typedef struct entry {
    px_pattern_message message;
    size_t line;
} entry;

typedef struct reader {
    px_pattern *pattern;
    px_lines *lines;
    entry *entries;
    size_t n_entries;
    size_t entry_room, message_room, round_room, round_name_room, name_room;
    int64_t version; /* 0 if the file gives none */
    known_name *known[PX_KIND_COUNT];
} reader;

static int compare_pairs(const px_pattern_message *a, const px_pattern_message *b)
{
    return a->source != b->source ? a->source - b->source : a->destination - b->destination;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    int order = compare_pairs(&a->message, &b->message);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

static bool sort_entries(reader *self)
{
    if (self->n_entries > 1)
        qsort(self->entries, self->n_entries, sizeof(entry), compare_entries);
    for (size_t i = 1; i < self->n_entries; i++) {
        const entry *first = &self->entries[i - 1];
        if (compare_pairs(&first->message, &self->entries[i].message) == 0) {
            self->lines->number = self->entries[i].line;
            return px_lines_fail(self->lines,
                                 "rank %d already sends to rank %d in this round, on line %zu",
                                 first->message.source, first->message.destination, first->line);
        }
    }
    return true;
}

/* Moves the entries into the pattern, and marks where the next round starts. */
static bool close_round(reader *self)
{
    px_pattern *pattern = self->pattern;
    if (!sort_entries(self))
        return false;
    px_pattern_message *messages =
        px_lines_grow(self->lines, pattern->messages, &self->message_room,
                      pattern->n_messages + self->n_entries, sizeof *messages);
    if (!messages)
        return false;
    pattern->messages = messages;
    for (size_t i = 0; i < self->n_entries; i++)
        messages[pattern->n_messages++] = self->entries[i].message;
    self->n_entries = 0;

    size_t *starts = px_lines_grow(self->lines, pattern->round_start, &self->round_room,
                                   pattern->n_rounds, sizeof *starts);
    if (!starts)
        return false;
    pattern->round_start = starts;
    starts[pattern->n_rounds] = pattern->n_messages;
    return true;
}

static bool read_ranks(reader *self)
{
    int64_t n_ranks = 0;
    if (!px_lines_integer(self->lines, "the number of ranks", 1, PX_PATTERN_MOST_RANKS, &n_ranks))
        return false;
    self->pattern->n_ranks = (int)n_ranks;
    return true;
}

static bool read_version(reader *self)
{
    if (self->version > 0 || self->pattern->n_ranks > 0)
        return px_lines_fail(self->lines, "\"version\" comes once, before \"ranks\"");
    if (!px_lines_integer(self->lines, "the version", 1, INT32_MAX, &self->version))
        return false;
    return self->version <= PX_PATTERN_VERSION ||
           px_lines_fail(self->lines,
                         "the file has version %d of the format, but this pexch reads only up to "
                         "version %d; use a newer pexch",
                         (int)self->version, PX_PATTERN_VERSION);
}

/* Turns each \xNN into its byte, in place. */
static bool unescape(px_lines *lines, char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        long byte = (unsigned char)*from;
        if (byte == '\\') {
            const bool sound = tolower((unsigned char)from[1]) == 'x' &&
                               isxdigit((unsigned char)from[2]) && isxdigit((unsigned char)from[3]);
            byte = sound ? strtol((char[]){from[2], from[3], '\0'}, NULL, 16) : 0;
            if (byte == 0)
                return px_lines_fail(lines,
                                     "a backslash in a name starts \\x01 to \\xff, not \"%.4s\"; "
                                     "write \\x5c for the backslash itself",
                                     from);
            from += 3;
        }
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

/* NULL after a failure. */
static const known_name *find_name(reader *self, px_pattern_kind kind, const char *text)
{
    px_pattern *pattern = self->pattern;
    known_name *known = NULL;
    HASH_FIND_STR(self->known[kind], text, known);
    if (known)
        return known;
    px_pattern_name *names = px_lines_grow(self->lines, pattern->names, &self->name_room,
                                           pattern->n_names, sizeof *names);
    if (!names)
        return NULL;
    pattern->names = names;
    char *copy = strdup(text);
    known = copy ? calloc(1, sizeof *known) : NULL;
    if (known)
        HASH_ADD_KEYPTR(hh, self->known[kind], copy, (unsigned)strlen(copy), known);
    if (!known || !known->hh.tbl) {
        free(known);
        free(copy);
        px_lines_fail(self->lines, "there is not enough memory for this file");
        return NULL;
    }
    known->index = (uint32_t)pattern->n_names;
    names[pattern->n_names++] = (px_pattern_name){kind, copy};
    return known;
}

static void forget_names(reader *self)
{
    for (int kind = 0; kind < PX_KIND_COUNT; kind++) {
        known_name *known = self->known[kind];
        HASH_CLEAR(hh, self->known[kind]);
        for (known_name *next = NULL; known; known = next) {
            next = known->hh.next;
            free(known);
        }
    }
}

/* What follows "round". NULL after a failure. */
static const known_name *read_name(reader *self)
{
    px_lines *lines = self->lines;
    if (*lines->rest == '\0')
        return find_name(self, PX_KIND_CHANNEL, "");
    if (self->version < 2) {
        px_lines_fail(lines,
                      "unexpected \"%.40s\" at the end of the line; a round has a kind and a name "
                      "only in a file that starts with \"version 2\"",
                      lines->rest);
        return NULL;
    }
    const char *word = px_lines_word(lines);
    char *text = lines->rest;
    lines->rest += strlen(text);
    for (px_pattern_kind kind = 0; kind < PX_KIND_COUNT; kind++)
        if (strcasecmp(word, px_pattern_kinds[kind]) == 0)
            return unescape(lines, text) ? find_name(self, kind, text) : NULL;
    px_lines_fail(lines, "a round's kind is channel, neighbors, plan or known, not \"%.40s\"",
                  word);
    return NULL;
}

static bool read_round(reader *self)
{
    if (self->pattern->n_rounds == PX_PATTERN_MOST_ROUNDS)
        return px_lines_fail(self->lines, "a file holds at most %d rounds", PX_PATTERN_MOST_ROUNDS);
    px_pattern *pattern = self->pattern;
    const known_name *name = close_round(self) ? read_name(self) : NULL;
    uint32_t *indices =
        name ? px_lines_grow(self->lines, pattern->round_name, &self->round_name_room,
                             pattern->n_rounds, sizeof *indices)
             : NULL;
    if (!indices)
        return false;
    pattern->round_name = indices;
    indices[pattern->n_rounds++] = name->index;
    return true;
}

static bool add_entry(reader *self, px_pattern_message message)
{
    if (self->pattern->n_messages + self->n_entries == PX_PATTERN_MOST_MESSAGES)
        return px_lines_fail(self->lines, "a file holds at most %d messages",
                             PX_PATTERN_MOST_MESSAGES);
    entry *entries = px_lines_grow(self->lines, self->entries, &self->entry_room, self->n_entries,
                                   sizeof *entries);
    if (!entries)
        return false;
    self->entries = entries;
    entries[self->n_entries++] = (entry){message, self->lines->number};
    return true;
}

static bool read_message(reader *self)
{
    px_lines *lines = self->lines;
    int last_rank = self->pattern->n_ranks - 1;
    int64_t source = 0;
    int64_t destination = 0;
    int64_t bytes = 0;
    if (self->pattern->n_rounds == 0)
        return px_lines_fail(lines, "a message comes before the first \"round\"");
    if (!px_lines_integer(lines, "the source rank", 0, last_rank, &source) ||
        !px_lines_integer(lines, "the destination rank", 0, last_rank, &destination) ||
        !px_lines_integer(lines, "the number of bytes", 0, PX_PATTERN_MOST_BYTES, &bytes))
        return false;
    return bytes == 0 ||
           add_entry(self, (px_pattern_message){(int)source, (int)destination, (uint64_t)bytes});
}

static bool read_statement(reader *self)
{
    px_lines *lines = self->lines;
    bool has_ranks = self->pattern->n_ranks > 0;
    if (has_ranks && !isalpha((unsigned char)*lines->rest))
        return read_message(self);
    const char *word = px_lines_word(lines);
    if (strcasecmp(word, "ranks") == 0)
        return has_ranks ? px_lines_fail(lines, "\"ranks\" is given twice") : read_ranks(self);
    if (strcasecmp(word, "version") == 0)
        return read_version(self);
    if (!has_ranks)
        return px_lines_fail(lines, "a pattern starts with \"ranks N\", not \"%.40s\"", word);
    if (strcasecmp(word, "round") == 0)
        return read_round(self);
    return px_lines_fail(lines, "expected \"round\" or \"SOURCE DESTINATION BYTES\", not \"%.40s\"",
                         word);
}

static void keep_comment(px_pattern *pattern, const char *text)
{
    size_t used = strlen(pattern->comment);
    text += strspn(text, "# \t");
    if (*text != '\0' && used + 1 + strlen(text) < sizeof pattern->comment)
        snprintf(pattern->comment + used, sizeof pattern->comment - used, "%s%s",
                 used > 0 ? "\n" : "", text);
}

static bool read_line(reader *self)
{
    char *comment = strchr(self->lines->rest, '#');
    if (comment == self->lines->rest) {
        if (self->pattern->n_ranks == 0)
            keep_comment(self->pattern, comment);
        return true;
    }
    /* The blanks before a comment are not part of a name. */
    while (comment && isspace((unsigned char)comment[-1]))
        comment--;
    if (comment)
        *comment = '\0';
    return read_statement(self) && px_lines_finish(self->lines);
}

bool px_pattern_read(px_pattern *pattern, px_lines *lines)
{
    reader self = {.pattern = pattern, .lines = lines};
    *pattern = (px_pattern){0};
    lines->comment = '#';
    while (px_lines_next(lines))
        read_line(&self);
    if (pattern->n_ranks == 0)
        px_lines_fail(lines, "the file ends without a line \"ranks N\"");
    bool ok = !lines->failed && close_round(&self);
    free(self.entries);
    forget_names(&self);
    if (!ok)
        px_pattern_free(pattern);
    return ok;
}

bool px_pattern_load(px_pattern *pattern, const char *path, px_problem *problem)
{
    px_lines lines;
    px_lines_open(&lines, path, problem);
    bool ok = px_pattern_read(pattern, &lines);
    px_lines_close(&lines);
    return ok;
}

void px_pattern_free(px_pattern *pattern)
{
    for (size_t i = 0; i < pattern->n_names; i++)
        free(pattern->names[i].text);
    free(pattern->names);
    free(pattern->round_name);
    free(pattern->round_start);
    free(pattern->messages);
    *pattern = (px_pattern){0};
}
