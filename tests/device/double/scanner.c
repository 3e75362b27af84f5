/* PTX as tokens: words, which take in their dots, strings, and single marks. */
#include "ptx.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void refuse(parser *p, const char *reason, const char *what)
{
    complain("line %d of the PTX: %s '%s'", p->line, reason, what);
    longjmp(p->on_refusal, 1);
}

/* The length of the space or comment that the text starts with. */
static size_t blank_length(const char *text)
{
    if (strncmp(text, "//", 2) == 0)
        return strcspn(text, "\n");
    const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : strspn(text, " \t\r\n");
}

static size_t token_length(const char *text)
{
    const char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
    if (quote)
        return (size_t)(quote + 1 - text);
    const size_t word =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%.");
    return word > 0 ? word : *text != '\0';
}

void advance(parser *p)
{
    for (size_t blank; (blank = blank_length(p->rest)) > 0;)
        for (; blank > 0; blank--)
            p->line += *p->rest++ == '\n';
    const size_t length = token_length(p->rest);
    if (length >= sizeof p->token)
        refuse(p, "too long a word after", p->token);
    memcpy(p->token, p->rest, length);
    p->token[length] = '\0';
    p->rest += length;
}

bool take_if(parser *p, const char *token)
{
    if (strcmp(p->token, token) != 0)
        return false;
    advance(p);
    return true;
}

void expect(parser *p, const char *token)
{
    if (!take_if(p, token))
        refuse(p, "unexpected", p->token);
}

/* A float is written as its bits, after 0f or 0d. */
uint64_t take_number(parser *p)
{
    const bool is_negative = take_if(p, "-");
    const bool is_float = p->token[0] == '0' && p->token[1] && strchr("fFdD", p->token[1]);
    const char *digits = is_float ? p->token + 2 : p->token;
    char *end;
    errno = 0;
    const uint64_t value = strtoull(digits, &end, is_float ? 16 : 0);
    if (errno || end == digits || (*end && strcmp(end, "U") != 0) || (is_float && is_negative))
        refuse(p, "unknown number", p->token);
    advance(p);
    return is_negative ? -value : value;
}

type type_named(const char *name)
{
    static const char letters[] = "busf";
    static const uint8_t kinds[] = {BITS, UNSIGNED, SIGNED, FLOAT};
    static const char *const widths[] = {"8", "16", "32", "64"};
    if (strcmp(name, "pred") == 0)
        return (type){PREDICATE, 1};
    const char *letter = *name ? strchr(letters, *name) : NULL;
    for (unsigned i = *name == 'f' ? 2 : 0; letter && i < COUNT(widths); i++)
        if (strcmp(name + 1, widths[i]) == 0)
            return (type){kinds[letter - letters], (uint8_t)(8U << i)};
    return (type){0, 0};
}
