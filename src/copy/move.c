#include "copy/move.h"

void px_move_pack_into(px_move *move, px_side side, size_t array, size_t first)
{
    px_place *place = &move->place[side];
    *place = (px_place){.array = array, .first = first, .step = {1}};
    for (int axis = 1; axis < move->dims; axis++)
        place->step[axis] = place->step[axis - 1] * move->count[axis - 1];
}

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
}

px_move px_move_cut(const px_move *move, size_t first, size_t most)
{
    px_move box = *move;
    size_t entries = 1;
    bool grows = true;
    for (int axis = 0; axis < move->dims; first /= move->count[axis++]) {
        const size_t index = first % move->count[axis], left = move->count[axis] - index;
        box.count[axis] = !grows ? 1 : left < most / entries ? left : most / entries;
        entries *= box.count[axis];
        grows = grows && box.count[axis] == move->count[axis] && entries <= most / 2;
        for (px_place *place = box.place; place < box.place + 2; place++) {
            if (place->indices)
                place->indices = (uint32_t *)place->indices + index;
            else
                place->first += index * place->step[axis];
        }
    }
    return box;
}
