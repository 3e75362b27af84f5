#include "device/chains.h"

#include <stdlib.h>

/* ---- Spelling out ---- */

typedef struct operations {
    px_operation *list; /* NULL while they are only counted */
    size_t count;
} operations;

typedef struct entry {
    uint64_t offset;
    uint32_t array;
} entry;

static int compare_entries(entry a, entry b)
{
    return a.array != b.array ? (a.array > b.array) - (a.array < b.array)
                              : (a.offset > b.offset) - (a.offset < b.offset);
}

static void add(operations *all, px_action action, entry to, entry from)
{
    if (action == PX_ASSIGN && compare_entries(to, from) == 0)
        return;
    if (all->list)
        all->list[all->count] =
            (px_operation){to.offset, from.offset, to.array, from.array, action, false};
    all->count++;
}

static entry entry_at(const px_copy *copy, const px_copy_end *end, size_t position, size_t step,
                      size_t offset)
{
    const size_t row = end->indices ? px_index_at(copy, end->indices, position) : position;
    return (entry){end->offset + row * step + offset, (uint32_t)end->array};
}

/* For one position along the first axis. The offsets are those along all others. */
static void add_entry(operations *all, const px_copy *copy, size_t position, size_t to_offset,
                      size_t from_offset)
{
    const bool folds = copy->action == PX_FOLD;
    const size_t n_to = folds ? copy->to_width : 1, n_from = folds ? copy->from_width : 1;
    const px_axis rows = copy->axes[0];
    const entry result = entry_at(copy, &copy->to, position * n_to, rows.to_step, to_offset);
    for (size_t k = 0; k < n_from; k++)
        add(all,
            !folds   ? copy->action
            : k == 0 ? PX_ASSIGN
                     : PX_COMBINE,
            result,
            entry_at(copy, &copy->from, position * n_from + k, rows.from_step, from_offset));
    for (size_t k = 1; k < n_to; k++)
        add(all, PX_ASSIGN, entry_at(copy, &copy->to, position * n_to + k, rows.to_step, to_offset),
            result);
}

static void spell_out(operations *all, px_copies copies, size_t entry_bytes)
{
    for (const px_copy *copy = copies.first; copy != copies.end; copy++) {
        size_t n_rows = 1;
        for (int axis = 0; axis < copy->n_axes; axis++)
            n_rows *= copy->axes[axis].count;
        for (size_t row = 0; row < n_rows; row++) {
            size_t to = 0, from = 0, rest = row / copy->axes[0].count;
            for (const px_axis *axis = copy->axes + 1; axis < copy->axes + copy->n_axes;
                 rest /= axis++->count) {
                to += rest % axis->count * axis->to_step;
                from += rest % axis->count * axis->from_step;
            }
            for (size_t at = 0; at < copy->bytes; at += entry_bytes)
                add_entry(all, copy, row % copy->axes[0].count, to + at, from + at);
        }
    }
}

/* ---- Joining ---- */

typedef struct writer {
    entry written;
    size_t operation;
} writer;

static int compare_writers(const void *first, const void *second)
{
    return compare_entries(((const writer *)first)->written, ((const writer *)second)->written);
}

/* earlier has, for each operation, one before it in its chain, or itself if it is the first. */
static size_t first_of_chain(size_t *earlier, size_t operation)
{
    while (earlier[operation] != operation)
        operation = earlier[operation] = earlier[earlier[operation]];
    return operation;
}

static void join(size_t *earlier, size_t one, size_t other)
{
    const size_t a = first_of_chain(earlier, one), b = first_of_chain(earlier, other);
    earlier[a > b ? a : b] = a > b ? b : a;
}

static bool join_all(operations all, size_t *earlier)
{
    writer *writers = calloc(all.count, sizeof *writers);
    if (!writers)
        return false;
    for (size_t i = 0; i < all.count; i++) {
        writers[i] = (writer){{all.list[i].to_offset, all.list[i].to_array}, i};
        earlier[i] = i;
    }
    qsort(writers, all.count, sizeof *writers, compare_writers);
    for (size_t i = 0; i < all.count; i++) {
        if (i > 0 && compare_writers(&writers[i - 1], &writers[i]) == 0)
            join(earlier, writers[i - 1].operation, writers[i].operation);
        const writer wanted = {{all.list[i].from_offset, all.list[i].from_array}, i};
        const writer *found =
            bsearch(&wanted, writers, all.count, sizeof *writers, compare_writers);
        if (found)
            join(earlier, found->operation, i);
    }
    free(writers);
    return true;
}

/* A counting sort by chain, from the back, so that each chain's end becomes its start. */
static void sort_by_chain(px_chains *chains, operations all, size_t *earlier)
{
    size_t *chain_of = earlier;
    for (size_t i = 0; i < all.count; i++) {
        chain_of[i] = earlier[i] == i ? chains->n_chains++ : chain_of[earlier[i]];
        chains->starts[chain_of[i]]++;
    }
    for (size_t chain = 1; chain < chains->n_chains; chain++)
        chains->starts[chain] += chains->starts[chain - 1];
    for (size_t i = all.count; i-- > 0;)
        chains->operations[--chains->starts[chain_of[i]]] = all.list[i];
    for (size_t chain = 1; chain <= chains->n_chains; chain++)
        chains->operations[(chain < chains->n_chains ? chains->starts[chain] : all.count) - 1]
            .is_last = true;
}

bool px_chains_find(px_chains *chains, px_copies copies, size_t entry_bytes)
{
    operations all = {0};
    spell_out(&all, copies, entry_bytes);
    const size_t count = all.count;
    *chains = (px_chains){.n_operations = count};
    if (count == 0)
        return true;
    all = (operations){calloc(count, sizeof *all.list), 0};
    size_t *earlier = calloc(count, sizeof *earlier);
    if (all.list)
        spell_out(&all, copies, entry_bytes);
    const bool is_found = all.count == count && earlier && join_all(all, earlier) &&
                          (chains->operations = calloc(count, sizeof *chains->operations)) &&
                          (chains->starts = calloc(count, sizeof *chains->starts));
    if (is_found)
        sort_by_chain(chains, all, earlier);
    free(earlier);
    free(all.list);
    return is_found;
}
