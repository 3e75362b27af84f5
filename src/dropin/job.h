/* What all ranks of the job agree on when MPI starts. */
#ifndef PX_DROPIN_JOB_H
#define PX_DROPIN_JOB_H

#include "dropin/calls.h"

/* Plain data: rank 0's copy is broadcast. It is all zero before MPI_Init and after MPI_Finalize. */
typedef struct px_job_settings {
    unsigned taken_calls; /* a bit for each px_mpi_call */
    bool takes_always;    /* and not only where pexch is faster */
    bool has_started, has_stats, has_trace;
    bool is_watched; /* has either */
    char stats_path[1024];
} px_job_settings;

extern px_job_settings px_job;

/* Collective over MPI_COMM_WORLD. Sets px_job, or ends the job with a message. */
void px_job_start(void);

/* This process's settings. False, with pexch_last_error set, if one is malformed. */
bool px_job_read_settings(px_job_settings *settings);

/* Prints one line, and aborts the job. */
__attribute__((format(printf, 1, 2))) void px_job_abort(const char *format, ...);

/* Whether the launcher calls this process rank 0, or there is no launcher. Needs no MPI. */
bool px_job_is_first_process(void);

uint64_t px_nanoseconds(void);

#endif
