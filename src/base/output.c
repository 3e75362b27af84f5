#include "base/output.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char stamp_label[] = "Unix time in microseconds ";

static long long microseconds_now(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* A run's contexts may have different processes as their rank 0, but all of those were loaded
 * before MPI_Init let any go on. So a file that was begun since then is this run's. Written once,
 * before main. */
static long long loaded_at;

__attribute__((constructor)) static void note_loading(void)
{
    loaded_at = microseconds_now();
}

static bool is_of_this_run(int file)
{
    char line[256] = "";
    if (pread(file, line, sizeof line - 1, 0) < 0)
        return false;
    const char *stamp = strstr(line, stamp_label);
    return stamp && strtoll(stamp + strlen(stamp_label), NULL, 10) >= loaded_at;
}

static int open_numbered(const char *path, int number)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : path + strlen(path);
    char numbered[PATH_MAX];
    snprintf(numbered, sizeof numbered, "%.*s.%d%s", (int)(extension - path), path, number,
             extension);
    return px_above_standard_streams(
        open(number > 1 ? numbered : path, O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

/* Returns the file locked, so that two contexts cannot both find it free. */
static int claim(const char *path)
{
    for (int number = 1;; number++) {
        const int file = open_numbered(path, number);
        struct stat status;
        if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
            return file;
        flock(file, LOCK_EX);
        const bool taken = is_of_this_run(file);
        if (!taken && ftruncate(file, 0) == 0)
            return file;
        close(file);
        if (!taken)
            return -1;
    }
}

static bool leads_to(const char *path, FILE *stream)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fileno(stream), &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* The date is for people, and the number after it for is_of_this_run. */
static bool write_title(FILE *file, const char *title)
{
    const long long now = microseconds_now();
    const time_t seconds = (time_t)(now / 1000000);
    struct tm parts;
    char date[32] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &parts);
    return fprintf(file, "# %s, begun %s UTC (%s%lld)\n", title, date, stamp_label, now) > 0 &&
           fflush(file) == 0;
}

FILE *px_output_open(const char *path, const char *title)
{
    /* Opening the program's log a second time would empty it, and then write over it. */
    if (strcmp(path, "-") == 0 || strcmp(path, "stdout") == 0 || leads_to(path, stdout))
        return stdout;
    if (strcmp(path, "stderr") == 0 || strcmp(path, "on") == 0 || leads_to(path, stderr))
        return stderr;

    const int descriptor = claim(path);
    FILE *file = px_stream_of(descriptor, "w");
    if (file && write_title(file, title)) {
        flock(descriptor, LOCK_UN);
        return file;
    }
    const int cause = errno;
    if (file)
        fclose(file);
    errno = cause;
    return NULL;
}

void px_output_close(FILE *file, const char *path)
{
    if (!file || file == stderr)
        return;
    const bool failed = ferror(file);
    if ((file == stdout ? fflush(file) : fclose(file)) != 0 || failed)
        fprintf(stderr, "pexch: \"%s\" could not be written in full: %s\n", path, strerror(errno));
}
