#include "link/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FEWEST_SLOTS = 4, MOST_SLOTS = 64, MOST_RINGS_BYTES = 512 * 1024 };

/* Keeps the whole file within what a process can map. */
static const size_t most_file_bytes = sizeof(size_t) > 4 ? SIZE_MAX >> 22 : SIZE_MAX >> 2;

bool px_segment_lay_out(px_segment *segment, int n_ranks, size_t budget)
{
    const size_t count = (size_t)n_ranks;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    budget = budget < most_file_bytes / count ? budget : most_file_bytes / count;
    const size_t for_rings = budget / 2 < MOST_RINGS_BYTES ? budget / 2 : MOST_RINGS_BYTES;
    segment->n_slots = MOST_SLOTS;
    while (segment->n_slots > FEWEST_SLOTS &&
           (count - 1) * px_ring_bytes(segment->n_slots) > for_rings)
        segment->n_slots /= 2;
    segment->rings_bytes = (count - 1) * px_ring_bytes(segment->n_slots);
    segment->part_bytes = budget / page * page;
    segment->bytes = count * segment->part_bytes;
    return count > 1 && segment->rings_bytes <= segment->part_bytes;
}

/* Growing a file past this limit would raise SIGXFSZ. */
static bool within_file_limit(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (limit.rlim_cur == RLIM_INFINITY || bytes <= limit.rlim_cur);
}

px_address px_segment_create(px_segment *segment)
{
    struct stat status;
    if (within_file_limit(segment->bytes))
        segment->file = open("/dev/shm", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (segment->file < 0 || ftruncate(segment->file, (off_t)segment->bytes) != 0 ||
        fstat(segment->file, &status) != 0)
        return (px_address){.file = -1};
    return (px_address){getpid(), segment->file, status.st_dev, status.st_ino};
}

/* In another container the same process number may be a stranger's, so look before opening. */
static int open_leaders_file(const px_address *address)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, address->process, address->file);
    struct stat status;
    if (stat(path, &status) != 0 || status.st_dev != address->device ||
        status.st_ino != address->inode)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

bool px_segment_join(px_segment *segment, const px_address *address, int index)
{
    if (address->file < 0 || !within_file_limit(segment->bytes))
        return false;
    if (segment->file < 0)
        segment->file = open_leaders_file(address);
    const size_t start = (size_t)index * segment->part_bytes;
    if (segment->file < 0 ||
        !px_segment_reserve(segment->file, start, start + segment->rings_bytes))
        return false;
    void *mapping =
        mmap(NULL, segment->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, segment->file, 0);
    if (mapping == MAP_FAILED)
        return false;
    /* A core dump would fill every hole of the file. */
    madvise(mapping, segment->bytes, MADV_DONTDUMP);
    segment->mapping = mapping;
    return true;
}

bool px_segment_reserve(int file, size_t start, size_t end)
{
    /* In steps, since a signal undoes a call, and a profiler's may come every few milliseconds. */
    enum { STEP = 1024 * 1024 };
    for (size_t at = start; at < end;) {
        const size_t bytes = end - at < STEP ? end - at : STEP;
        const int error = posix_fallocate(file, (off_t)at, (off_t)bytes);
        if (error == 0) {
            at += bytes;
        } else if (error != EINTR) {
            /* MPI needs room on that file system too. */
            fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                      (off_t)(at - start));
            return false;
        }
    }
    return true;
}

void px_segment_close(px_segment *segment)
{
    if (segment->mapping)
        munmap(segment->mapping, segment->bytes);
    if (segment->file >= 0)
        close(segment->file);
    *segment = (px_segment){.file = -1};
}
