#include "dropin/lifetime.h"

#include "dropin/comms.h"
#include "dropin/loaded.h"
#include "dropin/stats.h"
#include "dropin/watch.h"

static bool has_seen_init;

/* The library is loaded into shells and launchers too, so this touches nothing of MPI's. */
__attribute__((constructor)) static void on_load(void)
{
    px_refuse_other_mpi();
}

__attribute__((destructor)) static void on_exit_of_program(void)
{
    int has_used_mpi = 0;
    if (!has_seen_init && PMPI_Initialized(&has_used_mpi) == MPI_SUCCESS && has_used_mpi)
        px_stats_report_bypass();
}

void px_after_init(void)
{
    if (has_seen_init)
        return;
    has_seen_init = true;
    px_job_start();
    px_comms_start();
    px_watch_start();
}

void px_before_finalize(void)
{
    if (!px_job.has_started)
        return;
    px_watch_end();
    px_job = (px_job_settings){0};
    px_comms_end();
}

/* The check is repeated for a program that has loaded its MPI since. */
PX_EXPORTED int MPI_Init(int *argc, char ***argv)
{
    px_refuse_other_mpi();
    const int result = px_next.Init(argc, argv);
    if (result == MPI_SUCCESS)
        px_after_init();
    return result;
}

PX_EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    px_refuse_other_mpi();
    const int result = px_next.Init_thread(argc, argv, required, provided);
    if (result == MPI_SUCCESS)
        px_after_init();
    return result;
}

PX_EXPORTED int MPI_Finalize(void)
{
    px_before_finalize();
    return px_next.Finalize();
}

PX_EXPORTED int MPI_Comm_free(MPI_Comm *comm)
{
    const int result = px_next.Comm_free(comm);
    px_comms_reap();
    return result;
}
