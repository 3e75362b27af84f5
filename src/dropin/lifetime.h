/* The drop-in starts and ends with MPI. */
#ifndef PX_DROPIN_LIFETIME_H
#define PX_DROPIN_LIFETIME_H

/* Takes and returns the result of MPI_Init. A binding may reach this twice, through its own call
 * and through C's. */
int px_after_init(int result);

#endif
