#ifndef TEST_GUEST_CALLS_H
#define TEST_GUEST_CALLS_H

#include "support/support.h"

/* Collective. Makes every kind of call, from a context's creation to its end, and gives the text of
 * each to after. The caller's own arithmetic, and that which it asks for, is exact. */
void run_every_call(MPI_Comm comm, const char *options, void (*after)(const char *call));

#endif
