/* What the executor, its routes and a device share of a run. */
#ifndef PX_SCHEDULE_RUN_STATE_H
#define PX_SCHEDULE_RUN_STATE_H

#include "progress/request.h"
#include "schedule/schedule.h"

typedef struct px_run {
    pexch_request request;
    px_neighborhood *neighborhood;
    px_schedule *schedule;       /* NULL if this rank failed before it sent */
    px_neighbor *busy;           /* those without a direct route that it still waits for */
    MPI_Request *untested, *end; /* the direct routes' handles that have yet to complete */
    size_t n_probed;
    bool is_with_all;   /* as in a px_job */
    bool holds_buffers; /* for some neighbour */
    bool has_copied_locally, has_backup;
    bool may_settle; /* there are no statistics, trace or checks, so its schedule may become steady
                      */
    bool polls_mpi;
    px_poller poller;
    struct px_device_state *device;
} px_run;

#endif
