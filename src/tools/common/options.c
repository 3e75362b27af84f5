#include "tools/common/options.h"

#include "base/values.h"
#include "tools/common/lines.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <pexch.h>
#include <stdlib.h>
#include <string.h>

static const px_option standard_options[] = {
    {"help", NULL, "print this help"}, {"version", NULL, "print the version"}, {0}};

/* What getopt_long returns for an operand, and for options[0]. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

static void add_options(px_arguments *arguments, const px_option *options)
{
    for (; options && options->name && arguments->n_options < PX_MOST_OPTIONS; options++)
        arguments->options[arguments->n_options++] = *options;
}

static bool take_operand(px_arguments *arguments, const char *word, px_problem *problem)
{
    if (!arguments->usage->operand || arguments->operand)
        return px_problem_set(problem, "unexpected argument \"%s\"", word);
    arguments->operand = word;
    return true;
}

static bool take(px_arguments *arguments, int found, const char *word, px_problem *problem)
{
    if (found == OPERAND)
        return take_operand(arguments, optarg, problem);
    if (found == 'h') /* the standard options come last, and help is their first */
        found = FIRST_OPTION + (int)arguments->n_options - 2;
    if (found >= FIRST_OPTION) {
        arguments->values[found - FIRST_OPTION] = optarg ? optarg : "";
        return true;
    }
    if (optopt >= FIRST_OPTION)
        return px_problem_set(problem, "--%s %s", arguments->options[optopt - FIRST_OPTION].name,
                              found == ':' ? "needs a value" : "takes no value");
    if (optopt != 0)
        return px_problem_set(problem, "unknown option \"-%c\"", optopt);
    return px_problem_set(problem, "unknown option \"%s\"", word);
}

bool px_arguments_parse(px_arguments *arguments, const px_usage *usage, const px_option *shared,
                        int argc, char **argv, px_problem *problem)
{
    *arguments = (px_arguments){.usage = usage};
    add_options(arguments, usage->options);
    add_options(arguments, shared);
    add_options(arguments, standard_options);

    struct option table[PX_MOST_OPTIONS + 1] = {{0}};
    for (size_t i = 0; i < arguments->n_options; i++) {
        const px_option *option = &arguments->options[i];
        table[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_OPTION + (int)i};
    }
    int found = 0;
    while ((found = getopt_long(argc, argv, "-:h", table, NULL)) != -1)
        if (!take(arguments, found, argv[optind - 1], problem))
            return false;
    for (; optind < argc; optind++)
        if (!take_operand(arguments, argv[optind], problem))
            return false;
    if (usage->operand && !arguments->operand && !px_argument(arguments, "help") &&
        !px_argument(arguments, "version"))
        return px_problem_set(problem, "%s is missing", usage->operand);
    return true;
}

static void print_help(const px_arguments *arguments, const char *program)
{
    const px_usage *usage = arguments->usage;
    printf("Usage: %s%s%s [OPTION]...%s%s\n%s\n\nOptions:\n", program ? program : "",
           program ? " " : "", usage->name, usage->operand ? " " : "",
           usage->operand ? usage->operand : "", usage->summary);
    for (size_t i = 0; i < arguments->n_options; i++) {
        const px_option *option = &arguments->options[i];
        char form[64];
        snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %-16s %s\n", form, option->help);
    }
}

bool px_arguments_answer(const px_arguments *arguments, const char *program)
{
    if (px_argument(arguments, "help"))
        print_help(arguments, program);
    else if (px_argument(arguments, "version"))
        printf("%s %s\n", program ? program : arguments->usage->name, pexch_version());
    else
        return false;
    return true;
}

const char *px_argument(const px_arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->n_options; i++)
        if (strcmp(arguments->options[i].name, name) == 0)
            return arguments->values[i];
    return NULL;
}

bool px_argument_integer(const px_arguments *arguments, const char *name, int64_t least,
                         int64_t most, int64_t *value, px_problem *problem)
{
    const char *text = px_argument(arguments, name);
    if (!text || px_parse_integer(text, least, most, value))
        return true;
    return px_problem_set(problem,
                          "--%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                          name, least, most, text);
}

/* Reads one size and moves *text past it. Gives 0 if there is none, or if it exceeds most. */
static size_t read_size(const char **text, size_t most)
{
    const size_t length = strcspn(*text, ",");
    double bytes = 0;
    const bool read = px_read_size(px_span_trimmed(*text, length), &bytes);
    *text += length;
    return read && bytes > 0 && bytes <= (double)most ? (size_t)bytes : 0;
}

bool px_argument_sizes(const px_arguments *arguments, const char *name, size_t most,
                       px_sizes *sizes, px_problem *problem)
{
    const char *list = px_argument(arguments, name);
    if (!list)
        return true;
    const char *rest = list;
    sizes->count = 0;
    do {
        size_t size = read_size(&rest, most);
        if (size == 0)
            return px_problem_set(problem,
                                  "--%s must be a list such as 8,512,4k with each from 1 to %zu, "
                                  "not \"%s\"",
                                  name, most, list);
        if (sizes->count == PX_MOST_SIZES)
            return px_problem_set(problem, "--%s takes at most %d values", name, PX_MOST_SIZES);
        sizes->values[sizes->count++] = size;
    } while (*rest++ == ',');
    return true;
}

int px_usage_error(const char *program, const px_problem *problem)
{
    fprintf(stderr, "%s: %s\nTry '%s --help'.\n", program, problem->text, program);
    return PX_EXIT_USAGE;
}

int px_exit_status(const char *program, int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "%s: standard output: %s\n", program, strerror(errno));
    return PX_EXIT_FAILED;
}
