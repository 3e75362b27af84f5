#include "copy/move.h"

#include "base/inline.h"
#include "copy/kernels.h"
#include "copy/team.h"

void px_move_simplify(px_move *move)
{
    size_t *owner = move->place[PX_OWNER].step, *ghost = move->place[PX_GHOST].step;
    int last = 0;
    for (int axis = 1; axis < move->dims; axis++) {
        if (move->count[axis] == 1)
            continue;
        if (owner[axis] == owner[last] * move->count[last] &&
            ghost[axis] == ghost[last] * move->count[last]) {
            move->count[last] *= move->count[axis];
        } else {
            last++;
            move->count[last] = move->count[axis];
            owner[last] = owner[axis];
            ghost[last] = ghost[axis];
        }
    }
    move->dims = last + 1;
    for (int axis = move->dims; axis < PX_MOVE_AXES; axis++)
        move->count[axis] = 1;
    move->is_crossed = move->dims > 2 && move->count[0] == 1 &&
                       ((owner[1] == 1 && ghost[2] == 1) || (owner[2] == 1 && ghost[1] == 1));
}

static void run_picks(const px_pass *pass, const px_place *to, const px_place *from, size_t count)
{
    const px_view to_view = pass->views[to->array], from_view = pass->views[from->array];
    const px_picks picks = {.bytes = pass->entry_bytes,
                            .count = count,
                            .to = to_view.data + to->first * to_view.stride,
                            .from = from_view.data + from->first * from_view.stride,
                            .to_stride = to_view.stride,
                            .from_stride = from_view.stride,
                            .to_indices = to->indices,
                            .from_indices = from->indices};
    if (pass->op)
        px_combine_picks(&picks, pass->op, pass->value_bytes);
    else
        px_copy_picks(&picks);
}

PX_INLINE bool has_gaps(const px_pass *pass, const px_move *move)
{
    return pass->views[move->place[PX_OWNER].array].stride != pass->entry_bytes ||
           pass->views[move->place[PX_GHOST].array].stride != pass->entry_bytes;
}

/* The move's slab along axis and the next. Slabs are numbered through the axes above those. */
PX_INLINE void find_slab(const px_pass *pass, const px_move *move, int axis, size_t number,
                         px_slab *slab)
{
    const px_place *to = &move->place[px_opposite(pass->from)], *from = &move->place[pass->from];
    const px_view to_view = pass->views[to->array], from_view = pass->views[from->array];
    size_t to_first = to->first, from_first = from->first;
    for (int above = axis + 2; number > 0; number /= move->count[above++]) {
        to_first += number % move->count[above] * to->step[above];
        from_first += number % move->count[above] * from->step[above];
    }
    slab->to = to_view.data + to_first * to_view.stride;
    slab->from = from_view.data + from_first * from_view.stride;
    for (int i = 0; i < 2; i++) {
        slab->to_step[i] = to->step[axis + i] * to_view.stride;
        slab->from_step[i] = from->step[axis + i] * from_view.stride;
    }
}

/* axis is 1 if the first axis is one row of bytes, and 0 if each entry is a row of its own. */
PX_INLINE void run_slab(const px_pass *pass, const px_move *move, int axis, size_t number)
{
    px_rows rows;
    rows.bytes = axis ? move->count[0] * pass->entry_bytes : pass->entry_bytes;
    rows.count[0] = move->count[axis];
    rows.count[1] = move->count[axis + 1];
    rows.n_slabs = 1 + move->has_twin;
    find_slab(pass, move, axis, number, &rows.slabs[0]);
    if (move->has_twin)
        find_slab(pass, move + 1, axis, number, &rows.slabs[1]);
    if (pass->op)
        px_combine_rows(&rows, pass->op, pass->value_bytes);
    else if (move->is_crossed)
        px_copy_crossed(&rows);
    else
        px_copy_rows(&rows);
}

PX_ASIDE static void run_slabs(const px_pass *pass, const px_move *move, int axis)
{
    size_t n_slabs = 1;
    for (int above = axis + 2; above < move->dims; above++)
        n_slabs *= move->count[above];
    for (size_t number = 0; number < n_slabs; number++)
        run_slab(pass, move, axis, number);
}

static void run_moves(const px_pass *pass, const px_move *moves, size_t n_moves)
{
    for (const px_move *move = moves; move < moves + n_moves; move += 1 + move->has_twin) {
        if (move->place[PX_OWNER].indices || move->place[PX_GHOST].indices)
            run_picks(pass, &move->place[px_opposite(pass->from)], &move->place[pass->from],
                      move->count[0]);
        else if (move->count[0] > 1 &&
                 (has_gaps(pass, move) || (move->has_twin && has_gaps(pass, move + 1))))
            run_slabs(pass, move, 0);
        else if (move->dims > 3)
            run_slabs(pass, move, 1);
        else
            run_slab(pass, move, 1, 0);
    }
}

/* Cuts along the slowest axis that has enough for all, so that threads share few cache lines. */
static px_move share_of(px_move move, size_t share, size_t n_shares)
{
    int axis = move.dims - 1;
    while (axis > 0 && move.count[axis] < n_shares)
        axis--;
    const size_t each = move.count[axis] / n_shares, extra = move.count[axis] % n_shares;
    const size_t start = share * each + (share < extra ? share : extra);
    move.count[axis] = each + (share < extra);
    for (px_place *place = move.place; place < move.place + 2; place++) {
        if (place->indices)
            place->indices += start;
        else
            place->first += start * place->step[axis];
    }
    return move;
}

typedef struct shared_moves {
    const px_pass *pass;
    const px_move *list;
    size_t count;
} shared_moves;

static void run_share(const void *data, size_t share, size_t n_shares)
{
    const shared_moves *moves = data;
    const px_move *end = moves->list + moves->count;
    for (const px_move *move = moves->list; move < end; move += 1 + move->has_twin) {
        const px_move parts[2] = {share_of(*move, share, n_shares),
                                  share_of(move[move->has_twin], share, n_shares)};
        if (parts[0].count[0] > 0)
            run_moves(moves->pass, parts, 1 + (size_t)move->has_twin);
    }
}

void px_moves_run(const px_pass *pass, const px_move *moves, size_t n_moves, int n_threads)
{
    if (n_threads <= 1)
        run_moves(pass, moves, n_moves);
    else
        px_team_run(run_share, &(shared_moves){pass, moves, n_moves}, n_threads);
}
