#include "tools/common/pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    size_t entry_room, message_room, round_room;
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

static bool read_round(reader *self)
{
    if (self->pattern->n_rounds == PX_PATTERN_MOST_ROUNDS)
        return px_lines_fail(self->lines, "a file holds at most %d rounds", PX_PATTERN_MOST_ROUNDS);
    if (!close_round(self))
        return false;
    self->pattern->n_rounds++;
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
    free(pattern->round_start);
    free(pattern->messages);
    *pattern = (px_pattern){0};
}
