/* What else the process has loaded. */
#ifndef PX_DROPIN_LOADED_H
#define PX_DROPIN_LOADED_H

#include <stdbool.h>

/* Ends the process, with one message for the job, if it holds another MPI than pexch's. */
void px_refuse_other_mpi(void);

/* Whether buffers may lie on a GPU. An MPI that accepts such buffers has loaded the runtime. */
bool px_has_gpu_runtime(void);

/* The first definition after this library's, even in one loaded with RTLD_LOCAL; or NULL. */
void *px_next_definition(const char *name);

#endif
