/* A long message can be packed and unpacked a piece at a time, so that it never exists as a whole.
 * A piece is consecutive entries of one plane, and both ends cut the same. */
#ifndef PX_SCHEDULE_PIECES_H
#define PX_SCHEDULE_PIECES_H

#include "progress/request.h"
#include "schedule/schedule.h"

/* Zeroed, it comes before the first. */
typedef struct px_message_piece {
    size_t part, plane, first, count;
    size_t offset, bytes; /* in the message */
} px_message_piece;

/* Goes on to the next piece, which there must be. It has at most most_bytes, or one entry. */
void px_piece_next(const px_schedule *schedule, const px_neighbor *neighbor, px_direction direction,
                   size_t most_bytes, px_message_piece *piece);

/* The bytes of the largest such piece. */
size_t px_piece_room(const px_schedule *schedule, size_t most_bytes);

/* Packs a piece that goes out into data, or unpacks one that has come in. */
void px_piece_copy(pexch_request *request, const px_schedule *schedule, const px_neighbor *neighbor,
                   px_direction direction, const px_message_piece *piece, unsigned char *data);

/* Packs all of a route's message, after the others have been packed. */
void px_pack_late(pexch_request *request, const px_schedule *schedule, const px_route_to *route,
                  unsigned char *data);

#endif
