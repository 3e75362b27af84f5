/* What is wrong with a user's file or command line, as a sentence. */
#ifndef PX_TOOLS_PROBLEM_H
#define PX_TOOLS_PROBLEM_H

#include <stdbool.h>

#define PX_FORMAT(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Exit statuses of the tools. */
enum { PX_EXIT_OK, PX_EXIT_FAILED, PX_EXIT_USAGE };

typedef struct px_problem {
    char text[1024]; /* empty while all is well */
} px_problem;

/* Keeps the first problem, as later ones mostly follow from it. Returns false. */
PX_FORMAT(2) bool px_problem_set(px_problem *problem, const char *format, ...);

#endif
