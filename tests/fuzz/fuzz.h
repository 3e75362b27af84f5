/* What the libFuzzer targets share. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "tools/common/lines.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))

static inline void fuzz_open(px_lines *lines, const uint8_t *data, size_t size, px_problem *problem)
{
    FILE *file = fmemopen((void *)data, size, "r");
    REQUIRE(file);
    px_lines_attach(lines, file, "input", problem);
}

/* A reader that fails names a line, and one that succeeds has no complaint. */
static inline void fuzz_close(px_lines *lines, bool ok)
{
    const char *text = lines->problem->text;
    REQUIRE(ok ? *text == '\0' : strstr(text, "input: line ") == text);
    px_lines_close(lines);
}

#endif
