/* Ends the contexts that are still alive when MPI_Finalize is called. */
#ifndef PX_CONTEXT_FINALIZE_H
#define PX_CONTEXT_FINALIZE_H

#include "progress/engine.h"

typedef struct px_finalizer {
    void (*run)(px_engine *engine);
    px_engine *engine;
    struct px_finalizer *prev, *next;
} px_finalizer;

/* MPI_Finalize will run it, the latest first, unless it is removed. A failure breaks the engine. */
void px_finalizer_add(px_finalizer *finalizer);

/* Accepts one that was never added, or has run. Makes no call to MPI. */
void px_finalizer_remove(px_finalizer *finalizer);

#endif
