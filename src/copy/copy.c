#include "copy/copy.h"

#include "copy/team.h"

static px_kernel *kernel_for(const px_copy *copy);

static void walk_slowest_axis(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    px_copy inner = *copy;
    const px_axis axis = inner.axes[--inner.n_axes];
    px_kernel *kernel = kernel_for(&inner);
    for (size_t i = 0; i < axis.count; i++)
        kernel(&inner, to + i * axis.to_step, from + i * axis.from_step);
}

static px_kernel *kernel_for(const px_copy *copy)
{
    if (copy->n_axes > (copy->action == PX_FOLD ? 1 : 2))
        return walk_slowest_axis;
    if (copy->action == PX_FOLD)
        return px_folding_kernel(copy);
    return copy->action == PX_ASSIGN ? px_assigning_kernel(copy) : px_arithmetic_kernel(copy);
}

void px_copy_bind(px_copy *copy, const px_move *move, const px_binding *binding)
{
    const px_side to_side = px_opposite(binding->from);
    const px_place *to = &move->place[to_side], *from = &move->place[binding->from];
    const size_t to_step = binding->entry_steps[to_side];
    const size_t from_step = binding->entry_steps[binding->from], bytes = binding->entry_bytes;
    const bool has_rows = !to->indices && !from->indices &&
                          (move->count[0] == 1 || (to_step == bytes && from_step == bytes));
    *copy = (px_copy){.to = {to->array, to->first * to_step, to->indices},
                      .from = {from->array, from->first * from_step, from->indices},
                      .bytes = has_rows ? move->count[0] * bytes : bytes,
                      .axes = {{.count = 1}, {.count = 1}},
                      .action = move->action,
                      .type = binding->type,
                      .op = binding->op,
                      .is_wide = move->is_wide,
                      .to_width = to->width,
                      .from_width = from->width};
    for (int axis = has_rows; axis < move->dims; axis++)
        copy->axes[copy->n_axes++] =
            (px_axis){move->count[axis], to->step[axis] * to_step, from->step[axis] * from_step};
    if (move->span > 1 && to_step == bytes && from_step == bytes)
        copy->bytes *= move->span;
    else if (move->span > 1)
        copy->axes[copy->n_axes++] = (px_axis){move->span, to_step, from_step};
    copy->kernel = kernel_for(copy);
}

/* Twins take turns row by row. That keeps their order if only rows of the same number can meet. */
static bool meet_only_in_step(const px_copy *copy, const px_copy *twin)
{
    return copy->to.array != twin->to.array ||
           (copy->axes[0].to_step == twin->axes[0].to_step &&
            copy->axes[1].to_step == twin->axes[1].to_step && twin->to.offset >= copy->to.offset &&
            twin->to.offset - copy->to.offset + copy->bytes <= copy->axes[0].to_step);
}

void px_copies_pair(px_copies copies, bool may_overwrite)
{
    for (px_copy *copy = copies.first; copies.end - copy > 1; copy += 1 + !!copy->twin_kernel)
        if (!may_overwrite || meet_only_in_step(copy, copy + 1))
            copy->twin_kernel = px_twin_kernel_for(copy, copy + 1);
}

static void skip(px_copy_end *end, size_t rows, size_t step)
{
    if (end->indices)
        end->indices = (const uint32_t *)end->indices + rows;
    else
        end->offset += rows * step;
}

/* Cuts along the slowest axis that has enough for all, so that threads share few cache lines.
 * Returns whether the share has anything. */
static bool cut_share(px_copy *copy, size_t share, size_t n_shares)
{
    int slowest = copy->n_axes - 1;
    while (slowest >= 0 && copy->axes[slowest].count < n_shares)
        slowest--;
    px_axis row = {copy->bytes, 1, 1}, *axis = slowest < 0 ? &row : &copy->axes[slowest];
    const size_t each = axis->count / n_shares, extra = axis->count % n_shares;
    const size_t start = share * each + (share < extra ? share : extra);
    axis->count = each + (share < extra);
    if (slowest >= 0) {
        skip(&copy->to, start, axis->to_step);
        skip(&copy->from, start, axis->from_step);
    } else if (row.count > 0) {
        copy->to.offset += start;
        copy->from.offset += start;
        copy->bytes = row.count;
        copy->kernel = kernel_for(copy);
        copy->twin_kernel = NULL;
    }
    return axis->count > 0;
}

typedef struct shared_copies {
    px_copies copies;
    unsigned char *const *arrays;
} shared_copies;

static void run_share(const void *data, size_t share, size_t n_shares)
{
    const shared_copies *work = data;
    for (const px_copy *copy = work->copies.first; copy != work->copies.end;) {
        const int count = copy->twin_kernel ? 2 : 1;
        px_copy parts[2] = {copy[0], copy[count - 1]};
        if (cut_share(&parts[0], share, n_shares) && cut_share(&parts[1], share, n_shares))
            px_copies_run((px_copies){parts, parts + count}, work->arrays);
        copy += count;
    }
}

void px_copies_run_threaded(px_copies copies, unsigned char *const *arrays, int n_threads)
{
    px_team_run(run_share, &(shared_copies){copies, arrays}, n_threads);
}
