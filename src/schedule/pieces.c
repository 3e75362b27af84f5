#include "schedule/pieces.h"

void px_piece_next(const px_schedule *schedule, const px_neighbor *neighbor, px_direction direction,
                   size_t most_bytes, px_message_piece *piece)
{
    piece->offset += piece->bytes;
    for (piece->first += piece->count;; piece->first = 0) {
        const px_part *part = &schedule->parts[piece->part];
        const px_program *program = part->program;
        const size_t left =
            px_portion_of(schedule, program->first->pattern, neighbor, direction)->entries -
            piece->first;
        if (left > 0) {
            const size_t fitting = most_bytes / program->entry_bytes;
            piece->count = fitting == 0 ? 1 : fitting < left ? fitting : left;
            piece->bytes = piece->count * program->entry_bytes;
            return;
        }
        if (++piece->plane == part->n_planes) {
            piece->plane = 0;
            piece->part++;
        }
    }
}

size_t px_piece_room(const px_schedule *schedule, size_t most_bytes)
{
    for (const px_program *program = schedule->programs; program; program = program->next)
        most_bytes = program->entry_bytes > most_bytes ? program->entry_bytes : most_bytes;
    return px_aligned(most_bytes);
}

/* The last of a portion's moves that starts at or before an entry of its message. */
static const px_move *move_with_entry(const px_move *moves, size_t count, px_side message_side,
                                      size_t entry)
{
    for (; count > 1; count -= count / 2)
        moves += moves[count / 2].place[message_side].first <= entry ? count / 2 : 0;
    return moves;
}

void px_piece_copy(pexch_request *request, const px_schedule *schedule, const px_neighbor *neighbor,
                   px_direction direction, const px_message_piece *piece, unsigned char *data)
{
    double *previous = px_enter_phase(request, direction == PX_OUT ? PX_PACK : PX_UNPACK);
    const px_part *part = &schedule->parts[piece->part];
    const px_pattern *pattern = part->program->first->pattern;
    const px_portion *portion = px_portion_of(schedule, pattern, neighbor, direction);
    const px_side side = px_side_of(schedule, direction), message_side = px_opposite(side);
    const px_move *move = move_with_entry(pattern->moves[side].list + portion->first_move,
                                          portion->n_moves, message_side, piece->first);
    for (size_t done = 0, first = piece->first - move->place[message_side].first;
         done < piece->count;) {
        px_move box = px_move_cut(move, first, piece->count - done);
        box.place[message_side].first = done;
        px_copy copy;
        px_schedule_bind(schedule, part->field, box, &copy);
        const size_t block = direction == PX_OUT ? copy.from.array : copy.to.array;
        const px_array *array = &schedule->arrays[block * schedule->n_fields + part->field];
        unsigned char *plane =
            (unsigned char *)array->field.data + piece->plane * array->plane_step;
        copy.kernel(&copy, (direction == PX_OUT ? data : plane) + copy.to.offset,
                    (direction == PX_OUT ? plane : data) + copy.from.offset);
        done += px_move_entries(&box);
        first += px_move_entries(&box);
        if (first == px_move_entries(move)) {
            move++;
            first = 0;
        }
    }
    px_leave_phase(request, previous);
}

void px_pack_late(pexch_request *request, const px_schedule *schedule, const px_route_to *route,
                  unsigned char *data)
{
    for (px_message_piece piece = {0}; piece.offset + piece.bytes < route->legs[PX_OUT].bytes;) {
        px_piece_next(schedule, route->neighbor, PX_OUT, SIZE_MAX, &piece);
        px_piece_copy(request, schedule, route->neighbor, PX_OUT, &piece, data + piece.offset);
    }
}
