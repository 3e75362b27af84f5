/* The table of settings and its parser. */
#ifndef PX_BASE_SETTINGS_H
#define PX_BASE_SETTINGS_H

#include "base/error.h"

typedef enum px_algorithm {
    PX_AUTO,
    PX_ALLTOALL,
    PX_NBX,
    PX_DIRECT,
    PX_SPARSE,
    PX_REPEAT,
    PX_CRYSTAL,
    PX_AGGREGATE,
    PX_NEIGHBORS, /* follows from the kind of channel, so no setting names it */
    PX_ALGORITHM_COUNT
} px_algorithm;

extern const char *const px_algorithm_names[PX_ALGORITHM_COUNT];

/* A choice is stored as its position in the table's list of words. */
enum { PX_ORDER_SIZE, PX_ORDER_RANK };
enum { PX_SHM_AUTO, PX_SHM_OFF };
enum { PX_AGGREGATE_AUTO, PX_AGGREGATE_ON, PX_AGGREGATE_OFF };
enum { PX_YIELD_AUTO, PX_YIELD_ON, PX_YIELD_OFF };
enum { PX_RECORD_ON, PX_RECORD_TRACE, PX_RECORD_OFF };

enum { PX_SETTING_COUNT = 19, PX_PATH_BYTES = 1024, PX_NUMBER_BYTES = 48 };

/* Plain data: rank 0's copy is broadcast. */
typedef struct px_settings {
    size_t max_comms_size; /* from 1 to INT_MAX */
    size_t max_in_flight, shm_size;
    int algorithm, send_order, shm, aggregate, check, yield, record, gpu_aware_mpi;
    int take_over, take_over_when; /* the drop-in reads these as they are shown */
    int nbx_min, ranks_per_node;
    int threads; /* 0 leaves the number to OpenMP */
    double timeout;
    char stats[PX_PATH_BYTES], trace[PX_PATH_BYTES]; /* empty if off */
    char shown[PX_SETTING_COUNT][PX_NUMBER_BYTES];   /* all but the paths, in one spelling */
} px_settings;

/* The defaults, then options (may be NULL), then the environment. */
pexch_status px_settings_parse(px_settings *settings, const char *options, px_error *error);

bool px_settings_describe(const px_settings *settings, size_t index, pexch_setting *setting);

/* Counts the environment's PEXCH_ names that are no settings, and warns of each if asked. */
size_t px_settings_find_unknown(bool warn);

#endif
