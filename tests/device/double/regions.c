/* The memory that the driver knows.
 *
 * Device memory has two places: addresses without access rights, which the program sees and the
 * host faults on, and storage elsewhere. Registered memory gets such addresses too. Both are only
 * reserved, so an allocation costs what is touched of it. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* All that the driver promises, so allocations have no more. */
enum { ALIGNMENT = 256 };

/* Garbage is written a piece at a time, at first use. */
enum { PIECE = 4096 };

/* The host's first use cannot be seen, so memory that it can reach gets this much at once. */
#define EAGER_GARBAGE ((size_t)16 << 20)

/* Sorted by address. */
static region **regions;
static size_t n_regions;
static uint64_t last_id;

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void fill_with_garbage(void *memory, size_t bytes)
{
    static uint64_t state;
    for (size_t done = 0; done < bytes; done += sizeof state) {
        state += 0x9e3779b97f4a7c15;
        /* No byte is zero, and no two neighbouring words are alike. */
        const uint64_t word = state | 0x4040404040404040;
        if (bytes - done >= sizeof word)
            memcpy((char *)memory + done, &word, sizeof word);
        else
            memcpy((char *)memory + done, &word, bytes - done);
    }
}

/* How many regions start at or below the address. */
static size_t count_up_to(CUdeviceptr address)
{
    size_t low = 0, high = n_regions;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (regions[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sets address, and host unless it is registered. A spare page keeps regions apart. */
static bool map(region *r)
{
    const size_t page = page_bytes(), span = (r->bytes + page - 1) / page * page + 2 * page;
    const bool is_hidden = r->kind == DEVICE || r->kind == POOLED;
    r->mapping_bytes = is_hidden ? 2 * span : span;
    char *start =
        mmap(NULL, r->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    r->mapping = start;
    if (r->kind == REGISTERED) {
        r->address = (uintptr_t)start + (uintptr_t)r->host % page;
        return true;
    }
    char *storage = is_hidden ? start + span : start;
    if (mprotect(storage, span - page, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, r->mapping_bytes);
        return false;
    }
    r->address = (uintptr_t)start + ALIGNMENT;
    r->host = storage + ALIGNMENT;
    if (is_hidden)
        r->filled = allocate(r->bytes / PIECE / 8 + 1);
    else
        fill_with_garbage(r->host, r->bytes < EAGER_GARBAGE ? r->bytes : EAGER_GARBAGE);
    return true;
}

region *region_create(region_kind kind, size_t bytes, void *host, CUcontext context)
{
    region made = {.kind = kind,
                   .host = host,
                   .bytes = bytes,
                   .context = kind == POOLED ? NULL : context,
                   .device = context->device,
                   .id = ++last_id,
                   .born = queue_last_number()};
    const size_t used = region_is_host(&made) ? 0 : regions_bytes_on(made.device);
    if (bytes > DEVICE_BYTES - used || !map(&made))
        return NULL;
    const size_t place = count_up_to(made.address);
    regions = resize(regions, (n_regions + 1) * sizeof(region *));
    memmove(regions + place + 1, regions + place, (n_regions++ - place) * sizeof(region *));
    regions[place] = memcpy(allocate(sizeof made), &made, sizeof made);
    count_allocation();
    return regions[place];
}

void region_destroy(region *gone)
{
    const size_t after = count_up_to(gone->address);
    memmove(regions + after - 1, regions + after, (n_regions-- - after) * sizeof(region *));
    munmap(gone->mapping, gone->mapping_bytes);
    free(gone->filled);
    free(gone);
    totals.live--;
}

void regions_release(CUcontext context)
{
    for (size_t i = n_regions; i-- > 0;)
        if (regions[i]->context == context)
            region_destroy(regions[i]);
}

size_t regions_bytes_on(CUdevice device)
{
    size_t bytes = 0;
    for (size_t i = 0; i < n_regions; i++)
        if (regions[i]->device == device && !region_is_host(regions[i]))
            bytes += regions[i]->bytes;
    return bytes;
}

region *region_at(CUdeviceptr address)
{
    const size_t after = count_up_to(address);
    region *r = after > 0 ? regions[after - 1] : NULL;
    return r && address - r->address < r->bytes ? r : NULL;
}

region *region_at_host(const void *host)
{
    for (size_t i = 0; i < n_regions; i++)
        if (region_is_host(regions[i]) &&
            (uintptr_t)host - (uintptr_t)regions[i]->host < regions[i]->bytes)
            return regions[i];
    return NULL;
}

region *region_at_either(CUdeviceptr address)
{
    region *r = region_at(address);
    return r ? r : region_at_host((const void *)(uintptr_t)address);
}

bool regions_pin_any(const void *host, size_t bytes)
{
    const size_t page = page_bytes();
    const uintptr_t first = (uintptr_t)host / page, last = ((uintptr_t)host + bytes - 1) / page;
    for (size_t i = 0; i < n_regions; i++) {
        const uintptr_t start = (uintptr_t)regions[i]->host;
        if (region_is_host(regions[i]) && start / page <= last &&
            (start + regions[i]->bytes - 1) / page >= first)
            return true;
    }
    return false;
}

bool region_is_host(const region *r)
{
    return r->kind == PINNED || r->kind == REGISTERED;
}

static size_t offset_in(const region *r, CUdeviceptr address)
{
    return address - r->address < r->bytes ? address - r->address : address - (uintptr_t)r->host;
}

bool region_holds(const region *r, CUdeviceptr address, size_t bytes)
{
    return bytes <= r->bytes - offset_in(r, address);
}

char *region_storage(region *r, CUdeviceptr address, size_t bytes)
{
    const size_t offset = offset_in(r, address);
    for (size_t piece = offset / PIECE; r->filled && piece * PIECE < offset + bytes; piece++) {
        const unsigned char bit = (unsigned char)(1U << piece % 8);
        if (r->filled[piece / 8] & bit)
            continue;
        const size_t left = r->bytes - piece * PIECE;
        fill_with_garbage(r->host + piece * PIECE, left < PIECE ? left : PIECE);
        r->filled[piece / 8] |= bit;
    }
    return r->host + offset;
}

bool region_serves(const region *r, CUcontext context)
{
    switch (r->kind) {
    case DEVICE:
        return r->context == context;
    case POOLED:
        return r->device == context->device;
    case REGISTERED:
        return r->context == context || (r->flags & CU_MEMHOSTREGISTER_PORTABLE);
    default:
        return true;
    }
}

bool region_is_mapped(const region *r, CUcontext context)
{
    return region_serves(r, context) &&
           (r->kind != REGISTERED || (r->flags & CU_MEMHOSTREGISTER_DEVICEMAP));
}
