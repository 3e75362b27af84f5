#include "dropin/lifetime.h"

#include "dropin/comms.h"
#include "dropin/duplicates.h"
#include "dropin/loaded.h"
#include "dropin/stats.h"
#include "dropin/watch.h"

#include <pthread.h>

static bool has_seen_init, is_child_of_rank;

static bool has_used_mpi(void)
{
    int is_initialized = 0;
    return PMPI_Initialized(&is_initialized) == MPI_SUCCESS && is_initialized;
}

static void in_forked_child(void)
{
    is_child_of_rank = has_used_mpi();
}

/* The library is loaded into shells and launchers too, so this touches nothing of MPI's. */
__attribute__((constructor)) static void on_load(void)
{
    px_refuse_other_mpi();
    pthread_atfork(NULL, NULL, in_forked_child);
}

__attribute__((destructor)) static void on_exit_of_program(void)
{
    if (!has_seen_init && !is_child_of_rank && has_used_mpi())
        px_stats_report_bypass();
}

static int end(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm;
    (void)key;
    (void)value;
    (void)extra;
    px_watch_end();
    px_job = (px_job_settings){0};
    px_comms_end();
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the latest first. The drop-in must
 * end after the program's callbacks, which may still meet ranks that are not finalizing. And it
 * must end before pexch's, which closes all contexts, and is attached with the process's first one.
 */
static void end_in_finalize(void)
{
    pexch_context *first = NULL;
    px_inside = true;
    if (pexch_context_create(MPI_COMM_SELF, "record=off", &first) != PEXCH_OK)
        px_job_abort("%s", pexch_last_error());
    pexch_context_destroy(first);
    px_inside = false;
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

int px_after_init(int result)
{
    if (result != MPI_SUCCESS || has_seen_init)
        return result;
    has_seen_init = true;
    px_job_start();
    px_comms_start();
    px_watch_start();
    end_in_finalize();
    return result;
}

/* The check is repeated for a program that has loaded its MPI since. */
PX_EXPORTED int MPI_Init(int *argc, char ***argv)
{
    px_refuse_other_mpi();
    return px_after_init(px_next.Init(argc, argv));
}

PX_EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    px_refuse_other_mpi();
    return px_after_init(px_next.Init_thread(argc, argv, required, provided));
}

static int free_with(int (*next)(MPI_Comm *), MPI_Comm *comm)
{
    px_freeing freeing;
    px_comm_begin_free(&freeing, comm ? *comm : MPI_COMM_NULL);
    const int result = next(comm);
    px_comm_end_free(&freeing);
    return result;
}

PX_EXPORTED int MPI_Comm_free(MPI_Comm *comm)
{
    return free_with(px_next.Comm_free, comm);
}

PX_EXPORTED int MPI_Comm_disconnect(MPI_Comm *comm)
{
    return free_with(px_next.Comm_disconnect, comm);
}

static int note_duplicate(int result, const MPI_Comm *copy)
{
    if (result == MPI_SUCCESS)
        px_duplicate_started(*copy);
    return result;
}

PX_EXPORTED int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return note_duplicate(px_next.Comm_idup(comm, newcomm, request), newcomm);
}

#if MPI_VERSION >= 4
PX_EXPORTED int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                                        MPI_Request *request)
{
    return note_duplicate(px_next.Comm_idup_with_info(comm, info, newcomm, request), newcomm);
}
#endif
