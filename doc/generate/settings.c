/* Prints the library's table of settings as Markdown, for doc/settings.md. */
#include <pexch.h>
#include <stdio.h>

static void print_choices(const char *choices)
{
    if (*choices == '\0')
        return;
    fputs("`", stdout);
    for (; *choices != '\0'; choices++) {
        if (*choices == '|')
            fputs("`, `", stdout);
        else
            putchar(*choices);
    }
    fputs("`", stdout);
}

static void print_row(const pexch_setting *setting)
{
    printf("| `%s` | ", setting->variable);
    if (*setting->default_value != '\0')
        printf("`%s`", setting->default_value);
    fputs(" | ", stdout);
    print_choices(setting->choices);
    printf(" | %s |\n", setting->help);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    pexch_context *context = NULL;
    if (pexch_context_create(MPI_COMM_SELF, NULL, &context) != PEXCH_OK) {
        fprintf(stderr, "%s\n", pexch_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    puts("| variable | default | choices | meaning |\n| --- | --- | --- | --- |");
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        print_row(&setting);

    pexch_context_destroy(context);
    return MPI_Finalize();
}
