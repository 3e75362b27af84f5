/* One attribute on MPI_COMM_SELF serves the whole process, and is never deleted: a context may be
 * destroyed in another library's callback, while MPI is walking the list of those attributes. */
#include "context/finalize.h"

#include "base/table.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static px_finalizer *pending; /* the latest first */
static bool attached;

static int run_pending(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm;
    (void)key;
    (void)value;
    (void)extra;
    /* No other thread may use MPI by now. */
    while (pending) {
        px_finalizer *finalizer = pending;
        px_finalizer_remove(finalizer);
        finalizer->run(finalizer->engine);
    }
    return MPI_SUCCESS;
}

static bool attach(px_engine *engine)
{
    int key = MPI_KEYVAL_INVALID;
    if (!PX_MPI(engine, MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, run_pending, &key, NULL))
        return false;
    const bool set = PX_MPI(engine, MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL);
    PX_MPI(engine, MPI_Comm_free_keyval, &key);
    return set;
}

void px_finalizer_add(px_finalizer *finalizer)
{
    pthread_mutex_lock(&lock);
    attached = attached || attach(finalizer->engine);
    if (attached)
        DL_PREPEND(pending, finalizer);
    pthread_mutex_unlock(&lock);
}

void px_finalizer_remove(px_finalizer *finalizer)
{
    pthread_mutex_lock(&lock);
    if (finalizer->prev)
        DL_DELETE(pending, finalizer);
    finalizer->prev = NULL;
    pthread_mutex_unlock(&lock);
}
