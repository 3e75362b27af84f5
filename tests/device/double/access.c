/* A kernel's loads and stores, each checked for alignment, bounds, ownership and races. */
#include "ptx.h"

#include <inttypes.h>
#include <string.h>

static _Noreturn void bad_access(const instruction *in, const warp *w, unsigned lane,
                                 uint64_t address, const char *problem)
{
    kernel_fault(in, w, lane, "%s of %d bytes at %#" PRIx64 ": %s",
                 in->execute == store ? "store" : "load", in->count * in->type.bits / 8, address,
                 problem);
}

static region *find_region(const instruction *in, const warp *w, unsigned lane, uint64_t address)
{
    const work *running = &w->launch->base;
    region *r = region_at(address);
    if (!r && region_at_either(address))
        bad_access(in, w, lane, address, "the host's pointer to registered memory");
    if (!r)
        bad_access(in, w, lane, address, "out of bounds, freed, or not pinned");
    if (r->born >= running->number)
        bad_access(in, w, lane, address, "freed since the launch, and allocated again");
    if (!region_is_mapped(r, running->stream->context))
        bad_access(in, w, lane, address, "memory that is not mapped in this context");
    return r;
}

static inline char *reach_global(instruction *in, const warp *w, unsigned lane, uint64_t address,
                                 unsigned bytes, access_kind kind)
{
    region *r = in->cached;
    if (in->cached_in != w->launch->base.number || address - r->address >= r->bytes) {
        r = in->cached = find_region(in, w, lane, address);
        in->cached_in = w->launch->base.number;
    }
    const uint64_t offset = address - r->address;
    if (bytes > r->bytes - offset)
        bad_access(in, w, lane, address, "out of bounds");
    const char *race = races_record(r, address, bytes, w->first_thread + lane, kind);
    if (race)
        bad_access(in, w, lane, address, race);
    return r->host + offset;
}

static inline bool is_global(const instruction *in, uint64_t address)
{
    return in->space == GLOBAL || (in->space == GENERIC && address < LOCAL_WINDOW);
}

static inline char *reach(instruction *in, const warp *w, unsigned lane, uint64_t address,
                          unsigned bytes, access_kind kind)
{
    if (address & (bytes - 1))
        bad_access(in, w, lane, address, "misaligned");
    if (is_global(in, address))
        return reach_global(in, w, lane, address, bytes, kind);
    const struct CUfunc_st *k = w->launch->kernel;
    const uint64_t offset = in->space == GENERIC ? address - LOCAL_WINDOW : address;
    const size_t size = in->space == PARAMETER ? k->parameter_bytes : k->local_bytes;
    if (offset >= size || bytes > size - offset)
        bad_access(in, w, lane, address, "out of bounds of the parameters or local memory");
    return (in->space == PARAMETER ? (char *)w->launch->parameters : w->local + lane * size) +
           offset;
}

/* Each size is a constant, so that the copy is one move. Hosts are little-endian, as GPUs are. */
static inline void copy_element(void *to, const void *from, unsigned bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

static inline uint64_t read_element(const char *from, unsigned index, type t)
{
    uint64_t value = 0;
    copy_element(&value, from + index * t.bits / 8, t.bits / 8U);
    return extend(value, t);
}

static void measure_coalescing(const instruction *in, const uint64_t *bases, lane_mask active,
                               unsigned bytes, uint64_t *paired, uint64_t *scattered)
{
    if (!is_global(in, bases[__builtin_ctz(active)] + in->offset))
        return;
    uint64_t n_paired = 0, n_scattered = 0;
    for (EACH_LANE(l, active & active << 1)) {
        const uint64_t step = bases[l] - bases[l - 1];
        n_paired++;
        n_scattered += step != 0 && step != bytes;
    }
    *paired += n_paired;
    *scattered += n_scattered;
}

static bool is_uniform(const uint64_t *values)
{
    uint64_t differences = 0;
    for (unsigned l = 0; l < LANES; l++)
        differences |= values[l] ^ values[0];
    return differences == 0;
}

/* Most loads are of parameters and tables, where a full warp reads one address. Two lanes then show
 * any race that all would. */
static void load_once(instruction *in, warp *w, uint64_t address, unsigned bytes, access_kind kind)
{
    const char *from = reach(in, w, 0, address, bytes, kind);
    if (is_global(in, address)) {
        reach(in, w, 1, address, bytes, kind);
        totals.loads += LANES - 1;
    }
    for (unsigned i = 0; i < in->count; i++) {
        const uint64_t value = read_element(from, i, in->type);
        uint64_t *to = w->slots[in->operands[1 + i]];
        for (unsigned l = 0; l < LANES; l++)
            to[l] = value;
    }
}

void load(instruction *in, warp *w, lane_mask active)
{
    const uint64_t *bases = w->slots[in->operands[0]], first = bases[0] + in->offset;
    const unsigned bytes = in->count * in->type.bits / 8U;
    const access_kind kind = in->is_noncoherent ? READ_NONCOHERENT : READ;
    if (active == ALL_LANES && (in->space == PARAMETER || is_global(in, first)) &&
        is_uniform(bases)) {
        load_once(in, w, first, bytes, kind);
        return;
    }
    measure_coalescing(in, bases, active, bytes, &totals.loads, &totals.scattered_loads);
    for (EACH_LANE(l, active)) {
        const char *from = reach(in, w, l, bases[l] + in->offset, bytes, kind);
        for (unsigned i = 0; i < in->count; i++)
            w->slots[in->operands[1 + i]][l] = read_element(from, i, in->type);
    }
}

static unsigned count_sectors(const uint64_t *bases, uint64_t offset, lane_mask active)
{
    enum { SECTOR_BYTES = 32 };
    uint64_t sectors[LANES];
    unsigned count = 0;
    for (EACH_LANE(l, active)) {
        const uint64_t sector = (bases[l] + offset) / SECTOR_BYTES;
        unsigned later = count;
        while (later > 0 && sectors[later - 1] != sector)
            later--;
        if (later == 0)
            sectors[count++] = sector;
    }
    return count;
}

void store(instruction *in, warp *w, lane_mask active)
{
    const uint64_t *bases = w->slots[in->operands[0]];
    const unsigned size = in->type.bits / 8U, bytes = in->count * size;
    measure_coalescing(in, bases, active, bytes, &totals.stores, &totals.scattered_stores);
    totals.store_sectors += count_sectors(bases, in->offset, active);
    for (EACH_LANE(l, active)) {
        char *to = reach(in, w, l, bases[l] + in->offset, bytes, WRITE);
        for (unsigned i = 0; i < in->count; i++)
            copy_element(to + i * size, &w->slots[in->operands[1 + i]][l], size);
    }
}
