/* The communicators that MPI_Comm_idup may still be making. Meanwhile MPI can hold back the making
 * of any other, and so of a context, until ranks that wait for this one have joined in. */
#ifndef PX_DROPIN_DUPLICATES_H
#define PX_DROPIN_DUPLICATES_H

#include "dropin/calls.h"

void px_duplicate_started(MPI_Comm copy);

/* The program uses or frees this communicator, which is therefore complete. */
void px_duplicate_seen(MPI_Comm comm);

bool px_duplicate_may_be_pending(void);

#endif
