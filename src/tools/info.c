/* pexch-info: the version, the MPI in use and the settings. */
#include "tools/common/mpi_name.h"
#include "tools/common/options.h"
#include "tools/common/sheet.h"

#include <pexch.h>
#include <string.h>

static const px_option options[] = {{"json", NULL, "print JSON in place of text"}, {0}};

static const px_usage usage = {"pexch-info", NULL,
                               "Print pexch's version, the MPI in use, whether fields can be on a "
                               "GPU, and every setting with its value and meaning.",
                               options};

enum { TEXT_WIDTH = 76 };

static void print_wrapped(px_sheet *sheet, const char *text)
{
    while (*text != '\0') {
        const char *end = text + strcspn(text, " ");
        while (*end != '\0' && end + 1 + strcspn(end + 1, " ") <= text + TEXT_WIDTH)
            end += 1 + strcspn(end + 1, " ");
        px_sheet_note(sheet, "    %.*s", (int)(end - text), text);
        text = end + strspn(end, " ");
    }
}

static void print_as_text(px_sheet *sheet, const pexch_setting *setting)
{
    if (strcmp(setting->value, setting->default_value) == 0)
        px_sheet_note(sheet, "\n%s=%s", setting->variable, setting->value);
    else
        px_sheet_note(sheet, "\n%s=%s  (default: %s)", setting->variable, setting->value,
                      *setting->default_value != '\0' ? setting->default_value : "none");
    print_wrapped(sheet, setting->help);
    if (*setting->choices != '\0')
        px_sheet_note(sheet, "    One of %s", setting->choices);
}

static void print_as_row(px_sheet *sheet, const pexch_setting *setting)
{
    px_sheet_text(sheet, setting->name);
    px_sheet_text(sheet, setting->variable);
    px_sheet_text(sheet, setting->value);
    px_sheet_text(sheet, setting->default_value);
    px_sheet_text(sheet, setting->choices);
    px_sheet_text(sheet, setting->help);
}

static void print_info(const pexch_context *context, bool json)
{
    static const px_column columns[] = {{.key = "name"},
                                        {.key = "variable"},
                                        {.key = "value"},
                                        {.key = "default"},
                                        {.key = "choices"},
                                        {.key = "help"},
                                        {0}};
    int major = 0;
    int minor = 0;
    MPI_Get_version(&major, &minor);
    px_short_text standard;
    snprintf(standard.text, sizeof standard.text, "%d.%d", major, minor);

    px_sheet sheet = {.out = stdout, .json = json};
    px_sheet_text(px_sheet_fact(&sheet, "version", "pexch"), pexch_version());
    px_sheet_text(px_sheet_fact(&sheet, "mpi", "MPI"), px_mpi_in_use().text);
    px_sheet_text(px_sheet_fact(&sheet, "mpi_standard", "MPI standard"), standard.text);
    const pexch_device_support devices = pexch_query_device_support();
    px_sheet_text(px_sheet_fact(&sheet, "device_fields", "GPU fields"),
                  devices == PEXCH_DEVICE_NOT_BUILT ? "not built in" : "built in");
    if (devices != PEXCH_DEVICE_NOT_BUILT)
        px_sheet_text(px_sheet_fact(&sheet, "cuda_driver", "CUDA driver"),
                      devices == PEXCH_DEVICE_READY ? "found" : "not found");
    if (devices == PEXCH_DEVICE_NO_DRIVER)
        px_sheet_text(px_sheet_fact(&sheet, "cuda_driver_error", "cause"), pexch_last_error());
    if (json)
        px_sheet_table(&sheet, "settings", columns);
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        (json ? print_as_row : print_as_text)(&sheet, &setting);
    px_sheet_end(&sheet);
}

int main(int argc, char **argv)
{
    px_arguments arguments;
    px_problem problem = {""};
    if (!px_arguments_parse(&arguments, &usage, NULL, argc, argv, &problem))
        return px_usage_error(usage.name, &problem);
    if (px_arguments_answer(&arguments, NULL))
        return px_exit_status(usage.name, PX_EXIT_OK);

    /* A context without ranks needs no launcher, and leaves the trace and statistics files alone.
     */
    pexch_context *context = NULL;
    if (pexch_context_create(MPI_COMM_NULL, NULL, &context) != PEXCH_OK) {
        fprintf(stderr, "%s: %s\n", usage.name, pexch_last_error());
        return PX_EXIT_FAILED;
    }
    print_info(context, px_argument(&arguments, "json") != NULL);
    pexch_context_destroy(context);
    return px_exit_status(usage.name, PX_EXIT_OK);
}
