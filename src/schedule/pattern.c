#include "schedule/pattern.h"

#include <stdlib.h>
#include <string.h>

void px_pattern_apportion(px_pattern *pattern, size_t n_blocks, size_t n_neighbors)
{
    const size_t first_message = px_message_array(n_blocks, 0);
    memset(pattern->portions, 0, n_neighbors * sizeof *pattern->portions);
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++) {
        for (size_t i = pattern->moves[side].count; i-- > 0;) {
            const px_move *move = &pattern->moves[side].list[i];
            const size_t array = move->place[px_opposite(side)].array;
            if (array < first_message)
                continue;
            px_portion *portion = &pattern->portions[array - first_message][side];
            *portion =
                (px_portion){portion->entries + px_move_entries(move), i, portion->n_moves + 1};
        }
    }
}

void px_move_free_indices(const px_move *move)
{
    if (move->borrows_indices)
        return;
    if (move->place[PX_GHOST].indices != move->place[PX_OWNER].indices)
        free(move->place[PX_GHOST].indices);
    free(move->place[PX_OWNER].indices);
}

static void free_moves(const px_moves *moves)
{
    for (size_t i = 0; i < moves->count; i++)
        px_move_free_indices(&moves->list[i]);
    free(moves->list);
}

void px_pattern_clear(px_pattern *pattern)
{
    for (int i = 0; i < PX_MOVE_LISTS; i++) {
        free_moves(&pattern->moves[i]);
        free_moves(&pattern->flips[i]);
    }
    free(pattern->portions);
    free(pattern->lengths);
}
