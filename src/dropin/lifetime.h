/* The drop-in starts and ends with MPI. A binding may reach these twice, through its own call and
 * through C's. */
#ifndef PX_DROPIN_LIFETIME_H
#define PX_DROPIN_LIFETIME_H

void px_after_init(void);
void px_before_finalize(void);

#endif
