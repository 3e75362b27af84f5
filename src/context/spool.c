#include "context/spool.h"

#include "base/descriptor.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 4096 };

struct px_spool {
    int file;
    bool has_failed;
    size_t start, end; /* of the buffer's bytes that are still to be written or read */
    unsigned char buffer[BUFFER_BYTES];
};

static int open_in(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pexch-XXXXXX", folder);
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return px_above_standard_streams(file);
}

px_spool *px_spool_open(void)
{
    px_spool *spool = calloc(1, sizeof *spool);
    if (!spool)
        return NULL;
    const char *folder = getenv("TMPDIR");
    spool->file = folder && *folder ? open_in(folder) : -1;
    /* TMPDIR is often missing on all but the first node of a batch job. */
    if (spool->file < 0)
        spool->file = open_in("/tmp");
    if (spool->file >= 0)
        return spool;
    free(spool);
    return NULL;
}

static void flush(px_spool *spool)
{
    while (spool->start < spool->end && !spool->has_failed) {
        const ssize_t count =
            write(spool->file, spool->buffer + spool->start, spool->end - spool->start);
        if (count > 0)
            spool->start += (size_t)count;
        else
            spool->has_failed = count == 0 || errno != EINTR;
    }
    spool->start = spool->end = 0;
}

void px_spool_write(px_spool *spool, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (spool->end == BUFFER_BYTES)
            flush(spool);
        const size_t room = BUFFER_BYTES - spool->end;
        const size_t count = bytes - done < room ? bytes - done : room;
        memcpy(spool->buffer + spool->end, (const char *)data + done, count);
        spool->end += count;
        done += count;
    }
}

bool px_spool_rewind(px_spool *spool)
{
    flush(spool);
    return lseek(spool->file, 0, SEEK_SET) == 0 && !spool->has_failed;
}

static bool refill(px_spool *spool)
{
    ssize_t count;
    do
        count = read(spool->file, spool->buffer, BUFFER_BYTES);
    while (count < 0 && errno == EINTR);
    spool->start = 0;
    spool->end = count > 0 ? (size_t)count : 0;
    return count > 0;
}

bool px_spool_read(px_spool *spool, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (spool->start == spool->end && !refill(spool))
            return false;
        const size_t left = spool->end - spool->start;
        const size_t count = bytes - done < left ? bytes - done : left;
        memcpy((char *)data + done, spool->buffer + spool->start, count);
        spool->start += count;
        done += count;
    }
    return true;
}

void px_spool_close(px_spool *spool)
{
    if (spool)
        close(spool->file);
    free(spool);
}
