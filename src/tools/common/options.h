/* The command line: long options from a table, which also makes the help, and one operand. */
#ifndef PX_TOOLS_OPTIONS_H
#define PX_TOOLS_OPTIONS_H

#include "tools/common/problem.h"

#include <stddef.h>
#include <stdint.h>

/* A table of options ends with {0}. */
typedef struct px_option {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls its value, as "N"; NULL for a switch */
    const char *help;
} px_option;

/* What a program or subcommand takes. --help and --version are always among it. */
typedef struct px_usage {
    const char *name;
    const char *operand; /* as "FILE"; NULL if it takes none */
    const char *summary;
    const px_option *options; /* may be NULL */
} px_usage;

enum { PX_MOST_OPTIONS = 16, PX_MOST_SIZES = 64 };

typedef struct px_arguments {
    const px_usage *usage;
    const char *operand;
    size_t n_options;
    px_option options[PX_MOST_OPTIONS];
    const char *values[PX_MOST_OPTIONS];
} px_arguments;

/* Reads argv from 1. shared (may be NULL) lists further options. */
bool px_arguments_parse(px_arguments *arguments, const px_usage *usage, const px_option *shared,
                        int argc, char **argv, px_problem *problem);

/* Prints the help or the version if either was asked for, and says whether. program (may be NULL)
 * is the tool of which the usage is a subcommand. */
bool px_arguments_answer(const px_arguments *arguments, const char *program);

/* The option's value, empty for a switch; NULL if it was not given. */
const char *px_argument(const px_arguments *arguments, const char *name);

/* These two leave their results alone if the option was not given. */
bool px_argument_integer(const px_arguments *arguments, const char *name, int64_t least,
                         int64_t most, int64_t *value, px_problem *problem);

typedef struct px_sizes {
    size_t count;
    size_t values[PX_MOST_SIZES];
} px_sizes;

/* A list such as "8,4k,16MiB", each from 1 to most. */
bool px_argument_sizes(const px_arguments *arguments, const char *name, size_t most,
                       px_sizes *sizes, px_problem *problem);

/* Prints the problem with a pointer to --help, and returns PX_EXIT_USAGE. */
int px_usage_error(const char *program, const px_problem *problem);

/* The status to exit with: a failure, too, if standard output could not be written. */
int px_exit_status(const char *program, int status);

#endif
