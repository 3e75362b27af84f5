#include "spinning.h"

#include <dlfcn.h>
#include <sched.h>

_Thread_local bool test_mpi_yields;

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned (*progress)(void *);
    if (!progress)
        *(void **)&progress = dlsym(RTLD_NEXT, __func__);
    const unsigned n_events = progress(worker);
    if (n_events == 0 && test_mpi_yields)
        sched_yield();
    return n_events;
}
