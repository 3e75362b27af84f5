#include "shm/segment.h"

#include "base/descriptor.h"
#include "base/table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The rings to a rank have 16 slots or more on a node of up to 128 ranks. */
enum { FEWEST_SLOTS = 4, MOST_SLOTS = 64, MOST_RINGS_BYTES = 544 * 1024 };

/* By default that is a mailbox for each of 1,900 neighbours in all plans, and as many again that
 * the neighbours provide. */
enum { REST_PER_MAILBOXES = 32 };

/* Under a limit on address space, views take at most a quarter: the solver needs it more. */
enum { NARROWEST_VIEW = 1024 * 1024, LIMIT_PER_VIEWS = 4 };

static const size_t most_file_bytes = sizeof(size_t) > 4 ? SIZE_MAX >> (64 - PX_OFFSET_BITS)
                                                         : SIZE_MAX >> 2;

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool px_segment_lay_out(px_segment *segment, int n_ranks, size_t budget)
{
    const size_t count = (size_t)n_ranks;
    const size_t page = page_bytes();
    budget = (budget < most_file_bytes / count ? budget : most_file_bytes / count) / page * page;
    const size_t for_rings = budget / 2 < MOST_RINGS_BYTES ? budget / 2 : MOST_RINGS_BYTES;
    segment->n_ranks = count;
    segment->n_slots = MOST_SLOTS;
    while (segment->n_slots > FEWEST_SLOTS &&
           (count - 1) * px_ring_bytes(segment->n_slots) > for_rings)
        segment->n_slots /= 2;
    const size_t rings_bytes = PX_LINE_BYTES + (count - 1) * px_ring_bytes(segment->n_slots);
    segment->rings_bytes = (rings_bytes + page - 1) / page * page;
    if (count == 1 || count > 1U << PX_OWNER_BITS || segment->rings_bytes > budget)
        return false;
    const size_t rest = budget - segment->rings_bytes;
    segment->mailboxes_bytes = rest / REST_PER_MAILBOXES / page * page;
    segment->arena_bytes = rest - segment->mailboxes_bytes;
    return true;
}

static size_t control_bytes(const px_segment *segment)
{
    return px_segment_arena_start(segment, 0);
}

/* NULL if it fails. */
static void *map(const px_segment *segment, size_t offset, size_t bytes)
{
    void *mapping =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, segment->file, (off_t)offset);
    if (mapping == MAP_FAILED)
        return NULL;
#ifndef PX_WITHOUT_MADV_DONTDUMP
    /* A core dump would fill every hole of the file. */
    madvise(mapping, bytes, MADV_DONTDUMP);
#endif
    return mapping;
}

const char *px_obstacle_text(px_obstacle obstacle)
{
    static const char *const texts[] = {
        [PX_FILE_LIMIT] = "its limit on file size (ulimit -f) is below PEXCH_SHM_SIZE times the "
                          "node's ranks",
        [PX_NO_FILE] = "it cannot create an unnamed file in /dev/shm",
        [PX_FILE_HIDDEN] = "it cannot open the file of its node's first rank through /proc, as "
                           "when ranks have separate PID namespaces or users",
        [PX_NO_ROOM] = "/dev/shm has too little free space",
        [PX_NO_MAPPING] = "it cannot map its node's rings (see ulimit -v)"};
    return texts[obstacle];
}

#ifdef PX_WITHOUT_SHM

/* configure has said that this build has no shared memory, so there is no obstacle to report. */
px_address px_segment_create(px_segment *segment)
{
    (void)segment;
    return (px_address){.file = -1};
}

bool px_segment_join(px_segment *segment, const px_address *address, int index,
                     px_arena_view **widest)
{
    (void)segment, (void)address, (void)index, (void)widest;
    return false;
}

bool px_segment_reserve(int file, size_t start, size_t end)
{
    (void)file;
    return start == end;
}

void px_segment_unreserve(int file, size_t start, size_t end)
{
    (void)file, (void)start, (void)end;
}

#else

static bool give_up(px_segment *segment, px_obstacle obstacle)
{
    segment->obstacle = obstacle;
    return false;
}

static size_t file_bytes(const px_segment *segment)
{
    return px_segment_mailboxes_start(segment, segment->n_ranks);
}

/* Growing a file past this limit would raise SIGXFSZ. */
static bool within_file_limit(const px_segment *segment)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (limit.rlim_cur == RLIM_INFINITY || file_bytes(segment) <= limit.rlim_cur);
}

px_address px_segment_create(px_segment *segment)
{
    struct stat status;
    const bool allowed = within_file_limit(segment);
    if (allowed)
        segment->file = px_above_standard_streams(
            open("/dev/shm", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
    if (segment->file < 0 || ftruncate(segment->file, (off_t)file_bytes(segment)) != 0 ||
        fstat(segment->file, &status) != 0) {
        segment->obstacle = allowed ? PX_NO_FILE : PX_FILE_LIMIT;
        return (px_address){.file = -1};
    }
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
    return px_above_standard_streams(open(path, O_RDWR | O_CLOEXEC));
}

bool px_segment_join(px_segment *segment, const px_address *address, int index,
                     px_arena_view **widest)
{
    if (address->file < 0)
        return false;
    if (!within_file_limit(segment))
        return give_up(segment, PX_FILE_LIMIT);
    if (segment->file < 0)
        segment->file = open_leaders_file(address);
    if (segment->file < 0)
        return give_up(segment, PX_FILE_HIDDEN);
    const size_t start = (size_t)index * segment->rings_bytes;
    if (!px_segment_reserve(segment->file, start, start + segment->rings_bytes))
        return give_up(segment, PX_NO_ROOM);
    segment->mapping = map(segment, 0, control_bytes(segment));
    if (!segment->mapping)
        return give_up(segment, PX_NO_MAPPING);
    segment->widest = memset(widest, 0, segment->n_ranks * sizeof(px_arena_view *));
    return true;
}

/* MPI's own files there are sparse, and it dies of SIGBUS when a page cannot be had. It takes about
 * 4 MiB a rank, so half of the file system is left to it, up to what 256 ranks need. */
static bool leaves_margin(int file, size_t bytes)
{
    const uint64_t most_margin = UINT64_C(1) << 30;
    struct statvfs space;
    if (fstatvfs(file, &space) != 0)
        return false;
    const uint64_t half = (uint64_t)space.f_blocks * space.f_frsize / 2;
    const uint64_t margin = half < most_margin ? half : most_margin;
    /* A tmpfs without a limit reports no blocks at all. */
    return space.f_blocks == 0 || (uint64_t)space.f_bavail * space.f_frsize >= margin + bytes;
}

/* Other ranks may see the same free space. So each looks again after every step, the last too, and
 * gives all back if the margin is gone: it is short by at most a step a rank, and only briefly. */
bool px_segment_reserve(int file, size_t start, size_t end)
{
    /* A signal makes the kernel undo the whole allocation, and a profiler may send one every few
     * milliseconds. Small steps still get through. */
    enum { STEP = 256 * 1024 };
    size_t at = start;
    while (leaves_margin(file, end - at)) {
        if (at == end)
            return true;
        const size_t bytes = end - at < STEP ? end - at : STEP;
        const int error = posix_fallocate(file, (off_t)at, (off_t)bytes);
        if (error == 0)
            at += bytes;
        else if (error != EINTR)
            break;
    }
    px_segment_unreserve(file, start, at);
    return false;
}

void px_segment_unreserve(int file, size_t start, size_t end)
{
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(end - start));
}

#endif

static bool leaves_address_space(size_t viewed_bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 &&
           (limit.rlim_cur == RLIM_INFINITY || viewed_bytes <= limit.rlim_cur / LIMIT_PER_VIEWS);
}

/* A view at least doubles, so the older ones together are hardly larger than the newest. */
px_arena_view *px_segment_widen(px_segment *segment, px_pool *pool, size_t owner, size_t bytes)
{
    size_t wide = (size_t)1 << px_size_class(bytes < NARROWEST_VIEW ? NARROWEST_VIEW : bytes);
    wide = wide < segment->arena_bytes ? wide : segment->arena_bytes;
    if (!leaves_address_space(segment->viewed_bytes + wide))
        return NULL;
    px_arena_view *view = px_pool_take(pool, sizeof *view);
    unsigned char *start = view ? map(segment, px_segment_arena_start(segment, owner), wide) : NULL;
    if (!start) {
        px_pool_give(view);
        return NULL;
    }
    *view = (px_arena_view){.start = start, .bytes = wide, .holders = 1};
    DL_APPEND(segment->views, view);
    segment->viewed_bytes += wide;
    px_count_growth(pool, wide > NARROWEST_VIEW ? wide : 0);
    if (segment->widest[owner])
        px_segment_release_view(segment, segment->widest[owner]);
    return segment->widest[owner] = view;
}

void px_segment_unmap_view(px_segment *segment, px_arena_view *view)
{
    munmap(view->start, view->bytes);
    segment->viewed_bytes -= view->bytes;
    DL_DELETE(segment->views, view); /* NOLINT(*NullDereference): it is in the list */
    px_pool_give(view);
}

void px_segment_release_views(px_segment *segment)
{
    for (size_t owner = 0; owner < segment->n_ranks; owner++) {
        if (segment->widest[owner])
            px_segment_release_view(segment, segment->widest[owner]);
        segment->widest[owner] = NULL;
    }
}

void *px_segment_map_for_good(px_segment *segment, px_pool *pool, size_t offset, size_t bytes)
{
    px_lasting_mapping *mapping = NULL;
    LL_SEARCH_SCALAR(segment->lasting, mapping, offset, offset);
    if (mapping)
        return mapping->start;
    mapping = px_pool_take(pool, sizeof *mapping);
    void *start = mapping ? map(segment, offset, bytes) : NULL;
    if (!start) {
        px_pool_give(mapping);
        return NULL;
    }
    *mapping = (px_lasting_mapping){start, offset, bytes, segment->lasting};
    segment->lasting = mapping;
    return start;
}

bool px_segment_read(const px_segment *segment, size_t offset, void *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t count =
            pread(segment->file, (char *)to + done, bytes - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool px_segment_visit(const px_segment *segment, size_t offset,
                      void (*visit)(const px_segment *segment, void *address))
{
    const size_t page = page_bytes();
    unsigned char *mapping = map(segment, offset - offset % page, page);
    if (!mapping)
        return false;
    visit(segment, mapping + offset % page);
    munmap(mapping, page);
    return true;
}

void px_segment_close(px_segment *segment)
{
    if (segment->mapping)
        munmap(segment->mapping, control_bytes(segment));
    for (const px_lasting_mapping *mapping = segment->lasting; mapping; mapping = mapping->next)
        munmap(mapping->start, mapping->bytes);
    while (segment->views)
        px_segment_unmap_view(segment, segment->views);
    if (segment->file >= 0)
        close(segment->file);
    *segment = (px_segment){.file = -1};
}
