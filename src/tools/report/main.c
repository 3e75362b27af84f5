/* pexch-report: a .pattern file as one HTML page. */
#include "base/descriptor.h"
#include "tools/common/options.h"
#include "tools/report/page.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const px_option options[] = {
    {"output", "PAGE", "write the page to this file, not to standard output"}, {0}};

static const px_usage usage = {"pexch-report", "FILE",
                               "Turn a .pattern file into one self-contained HTML page.", options};

/* page is NULL for standard output. */
static bool write_report(const char *path, const char *page, const px_pattern *pattern,
                         const px_summary *summary, px_problem *problem)
{
    FILE *out = page ? px_stream_of(open(page, O_WRONLY | O_CREAT | O_TRUNC, 0666), "w") : stdout;
    if (!out)
        return px_problem_set(problem, "%s: %s", page, strerror(errno));
    px_write_page(out, strcmp(path, "-") == 0 ? "Standard input" : px_base_name(path), pattern,
                  summary);
    if (!page)
        return true;
    bool written = !ferror(out);
    return (fclose(out) == 0 && written) ||
           px_problem_set(problem, "%s: %s", page, strerror(errno));
}

static bool report(const char *path, const char *page, px_problem *problem)
{
    if (page && px_is_same_file(page, path))
        return px_problem_set(problem, "the page would overwrite %s", path);
    px_pattern pattern;
    if (!px_pattern_load(&pattern, path, problem))
        return false;
    px_summary *summary = px_summarize(&pattern);
    bool ok = summary ? write_report(path, page, &pattern, summary, problem)
                      : px_problem_set(problem, "there is not enough memory for %s", path);
    px_summary_free(summary);
    px_pattern_free(&pattern);
    return ok;
}

int main(int argc, char **argv)
{
    px_arguments arguments;
    px_problem problem = {""};
    if (!px_arguments_parse(&arguments, &usage, NULL, argc, argv, &problem))
        return px_usage_error(usage.name, &problem);
    if (px_arguments_answer(&arguments, NULL))
        return px_exit_status(usage.name, PX_EXIT_OK);

    const char *page = px_argument(&arguments, "output");
    if (!page && isatty(STDOUT_FILENO)) {
        px_problem_set(&problem, "say where the page goes: --output PAGE, or > PAGE");
        return px_usage_error(usage.name, &problem);
    }
    if (report(arguments.operand, page && strcmp(page, "-") != 0 ? page : NULL, &problem))
        return px_exit_status(usage.name, PX_EXIT_OK);
    fprintf(stderr, "%s: %s\n", usage.name, problem.text);
    return PX_EXIT_FAILED;
}
