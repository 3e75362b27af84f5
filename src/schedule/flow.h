/* One message over MPI that is not direct: announced, in several chunks or pieces, or unwanted.
 *
 * Why it is correct: both ends cut the same chunks, and post them in order on one tag. A sender
 * that finds its message unwanted ends it with an empty chunk. Its receiver has then posted
 * nothing: it probes for each chunk, until that one or the last. */
#ifndef PX_SCHEDULE_FLOW_H
#define PX_SCHEDULE_FLOW_H

#include "schedule/notice.h"
#include "schedule/pieces.h"

typedef struct px_flow {
    px_direction direction;
    int rank, tag;
    size_t bytes, piece_bytes; /* as in a px_layout */
    unsigned char *data;       /* the whole message, or room for two pieces */
    bool is_piecewise;         /* the latter */
    bool is_announced;         /* its receive is posted only once its notice has been read */
    bool is_in_place;
    bool is_unwanted;

    px_message_piece pieces[2]; /* the latest two, by the parity of their number */
    size_t piece_ends[2];       /* how many chunks there are up to their ends */
    size_t n_pieces, n_pieces_done;
    size_t bytes_posted;
    bool is_all_posted;
    MPI_Request *handles; /* of the chunks from number n_dropped on */
    size_t n_posted, n_done, n_dropped;
    px_buffer *buffer; /* that it holds */
} px_flow;

/* Makes a copy of start, which says what is to move, the neighbour's flow. If NULL, the context is
 * broken. */
px_flow *px_flow_open(px_run *run, px_neighbor *neighbor, const px_flow *start);

/* Makes a posted operation the flow's only chunk. */
void px_flow_adopt(px_engine *engine, px_flow *flow, MPI_Request handle);

/* Posts and tests what it can, with up to most_under_way chunks. Returns whether any moved. */
bool px_flow_advance(px_run *run, px_neighbor *neighbor, px_flow *flow, size_t most_under_way);

static inline bool px_flow_is_done(const px_flow *flow)
{
    return flow->is_all_posted && flow->n_done == flow->n_posted;
}

/* Ends a flow, and cancels its receives. */
void px_flow_close(px_engine *engine, px_flow **flow);

/* Leaves the sends, all posted, to the engine, along with a hold on their buffer. */
void px_flow_detach(px_engine *engine, px_flow **flow, px_buffer *buffer);

#endif
