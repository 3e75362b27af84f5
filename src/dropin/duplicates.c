#include "dropin/duplicates.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <utlist.h>

typedef struct duplicate {
    MPI_Comm comm;
    struct duplicate *next;
} duplicate;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static duplicate *pending;
static atomic_int n_pending; /* with those for which there was no memory */

void px_duplicate_started(MPI_Comm copy)
{
    n_pending++;
    duplicate *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    entry->comm = copy;
    pthread_mutex_lock(&lock);
    LL_PREPEND(pending, entry);
    pthread_mutex_unlock(&lock);
}

void px_duplicate_seen(MPI_Comm comm)
{
    if (n_pending == 0)
        return;
    duplicate *entry;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(pending, entry, comm, comm);
    if (entry) {
        LL_DELETE(pending, entry);
        n_pending--;
    }
    pthread_mutex_unlock(&lock);
    free(entry);
}

bool px_duplicate_may_be_pending(void)
{
    return n_pending > 0;
}
