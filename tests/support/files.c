#include "files.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[32];
static FILE *captured;
static int real_stderr;

void files_enter_folder(void)
{
    (void)snprintf(folder, sizeof folder, "exchange-test.XXXXXX");
    if (test_rank == 0)
        ASSERT(mkdtemp(folder), "cannot make a folder");
    test_bcast(folder, sizeof folder, 0);
    ASSERT(chdir(folder) == 0, "cannot enter %s", folder);
}

void files_leave_folder(void)
{
    test_barrier();
    glob_t found;
    if (test_rank == 0 && glob("*", 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            unlink(found.gl_pathv[i]);
        globfree(&found);
    }
    ASSERT(chdir("..") == 0, "cannot leave %s", folder);
    test_barrier();
    ASSERT(test_rank != 0 || rmdir(folder) == 0, "cannot remove %s", folder);
}

static char *read_and_close(FILE *file)
{
    ASSERT(fseek(file, 0, SEEK_END) == 0, "cannot seek");
    const size_t bytes = (size_t)ftell(file);
    char *text = test_alloc(bytes + 1, 1);
    rewind(file);
    ASSERT(fread(text, 1, bytes, file) == bytes, "cannot read");
    (void)fclose(file);
    return text;
}

char *files_read(const char *path)
{
    FILE *file = fopen(path, "r");
    ASSERT(file, "%s is missing", path);
    return read_and_close(file);
}

void files_capture_begin(void)
{
    captured = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    ASSERT(captured && real_stderr >= 0 && dup2(fileno(captured), STDERR_FILENO) >= 0,
           "cannot capture standard error");
}

char *files_capture_end(void)
{
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return read_and_close(captured);
}

int files_count(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}
