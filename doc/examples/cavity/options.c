/* The command line. */
#include "cavity.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const options defaults = {.cells = 64, .tracers = 2000, .time = 20, .picture = "cavity.svg"};

static void print_help(void)
{
    printf("Usage: [mpiexec -n RANKS] cavity [OPTION]...\n"
           "Solves the lid-driven cavity at Re = %g, and draws the flow and its tracers.\n\n"
           "  --cells N       cells along each side, 8 to 512 (default %d)\n"
           "  --time T        how long the lid moves, 0.01 to 1000 (default %g: a steady flow)\n"
           "  --tracers N     tracer particles, 0 to 100000 (default %d)\n"
           "  --picture FILE  the SVG picture (default %s)\n"
           "  --profile FILE  also write \"y u\" lines along the vertical centre line\n"
           "  --help          show this text\n",
           REYNOLDS, defaults.cells, defaults.time, defaults.tracers, defaults.picture);
}

static bool read_real(const char *name, const char *text, double low, double high, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    if (end != text && end[strspn(end, " \t\r\n")] == '\0' && *value >= low && *value <= high)
        return true;
    fprintf(stderr, "cavity: %s takes a number from %g to %g, not \"%s\"\n", name, low, high, text);
    return false;
}

static bool read_whole(const char *name, const char *text, int low, int high, int *value)
{
    double real = 0;
    if (!read_real(name, text, low, high, &real))
        return false;
    *value = (int)real;
    if (real == floor(real))
        return true;
    fprintf(stderr, "cavity: %s takes a whole number, not \"%s\"\n", name, text);
    return false;
}

static bool read_option(int key, const char *text, options *chosen)
{
    switch (key) {
    case 'c':
        return read_whole("--cells", text, 8, 512, &chosen->cells);
    case 'n':
        return read_whole("--tracers", text, 0, 100000, &chosen->tracers);
    case 't':
        return read_real("--time", text, 0.01, 1000, &chosen->time);
    case 's':
        chosen->picture = text;
        return true;
    case 'p':
        chosen->profile = text;
        return true;
    default: /* getopt_long has named the fault */
        fputs("cavity: --help lists the options\n", stderr);
        return false;
    }
}

verdict options_parse(int argc, char **argv, options *chosen)
{
    static const struct option known[] = {{"cells", required_argument, NULL, 'c'},
                                          {"tracers", required_argument, NULL, 'n'},
                                          {"time", required_argument, NULL, 't'},
                                          {"picture", required_argument, NULL, 's'},
                                          {"profile", required_argument, NULL, 'p'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    *chosen = defaults;
    for (int key = 0; (key = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (key == 'h') {
            print_help();
            return HELPED;
        }
        if (!read_option(key, optarg, chosen))
            return REFUSED;
    }
    if (optind < argc) {
        fprintf(stderr, "cavity: unexpected \"%s\"; --help lists the options\n", argv[optind]);
        return REFUSED;
    }
    if (chosen->profile && strcmp(chosen->profile, chosen->picture) == 0) {
        fprintf(stderr, "cavity: the picture and the profile are both %s\n", chosen->picture);
        return REFUSED;
    }
    return RUN;
}
