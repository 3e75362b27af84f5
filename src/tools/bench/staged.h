/* An exchange of boxes on a GPU, as an expert writes it for an MPI that takes only host memory.
 * Each box has a kernel launch, which moves all its fields. */
#ifndef PX_TOOLS_STAGED_H
#define PX_TOOLS_STAGED_H

#include "tools/bench/card.h"
#include "tools/bench/updater.h"

typedef struct px_staged px_staged;

/* most_boxes bounds the calls of each of the next three functions. */
px_staged *px_staged_create(const px_card *card, MPI_Comm comm, size_t most_boxes);

/* The first needs no box.to, and the second no box.from. All boxes for one rank must follow each
 * other, in the same order on both sides: they travel as one message. */
void px_staged_send(px_staged *self, int rank, px_box box);
void px_staged_receive(px_staged *self, int rank, px_box box);
/* Local copies run in the order given. */
void px_staged_copy(px_staged *self, px_box box);

/* Allocates the buffers, and takes over self. */
px_updater px_staged_updater(px_staged *self);

#endif
