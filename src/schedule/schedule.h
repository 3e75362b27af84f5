/* A schedule is a plan's run, compiled for one call and one list of fields: the copies of each
 * phase, and for each neighbour the route, the exact bytes, the tags and the buffers.
 *
 * In a message each field's entries lie together, plane by plane, and the widest types come first,
 * so that every value is aligned without padding. */
#ifndef PX_SCHEDULE_SCHEDULE_H
#define PX_SCHEDULE_SCHEDULE_H

#include "copy/copy.h"
#include "device/gpu.h"
#include "schedule/neighborhood.h"
#include "schedule/pattern.h"

typedef enum px_step { PX_PACKING, PX_COPYING_LOCALLY, PX_UNPACKING, PX_STEP_COUNT } px_step;

static inline px_direction px_direction_of(px_step step)
{
    return step == PX_PACKING ? PX_OUT : PX_IN;
}

/* One field of one block. Steps and extent are in bytes. */
typedef struct px_array {
    pexch_field field;
    const px_pattern *pattern;
    size_t entry_step, plane_step, extent;
} px_array;

static inline bool px_is_on_device(const px_array *array)
{
    return array->field.flags & PEXCH_FIELD_DEVICE;
}

/* The copies for the fields of one shape. */
typedef struct px_program {
    const px_array *first; /* of the first such field */
    size_t entry_bytes;    /* in one plane */
    size_t n_scratch;
    px_copies copies[PX_STEP_COUNT];
    int n_threads[PX_STEP_COUNT];
    bool is_independent[PX_STEP_COUNT]; /* the step's entries may be done in any order */
    struct px_program *next;
} px_program;

/* A field's part of the messages. */
typedef struct px_part {
    size_t field, n_planes;
    const px_program *program;
    bool is_on_device[PX_STEP_COUNT]; /* the arrays that the step touches */
} px_part;

/* Its scratch entries are then in device memory too. */
static inline bool px_stays_on_device(const px_part *part)
{
    return part->is_on_device[PX_PACKING] && part->is_on_device[PX_UNPACKING];
}

/* One direction of a route. */
typedef struct px_leg {
    void *data; /* of a direct route, once the schedule is located */
    size_t bytes;
    int tag;              /* of a direct route, in even runs */
    bool is_cuttable;     /* it may be packed or unpacked piece by piece */
    bool is_in_place;     /* over MPI it may move straight from or to the field */
    size_t block, offset; /* where it then lies */
} px_leg;

typedef struct px_route_to {
    px_neighbor *neighbor;
    px_leg legs[2];               /* by direction */
    uint32_t piece_bytes;         /* of what is sent over MPI, or 0 */
    bool is_dependent;            /* the neighbour's mistakes fail this rank */
    const px_known_layout *known; /* under which the neighbour will send; or NULL */
    size_t turn[3];               /* the keys by which routes are sorted */
} px_route_to;

/* What a schedule is compiled from, beside its arrays. */
typedef struct px_job {
    uint64_t key;    /* tells the calls and operations apart */
    bool is_started; /* with a request */
    px_side from;
    pexch_op op;
    bool accumulates; /* moves that arrive combine */
    bool only_copies;
    bool is_redistribution;
    bool has_two_lists; /* from and to */
    bool has_one_array; /* for both of the pattern's blocks */
    int n_threads;
    size_t n_blocks; /* of the pattern */
    size_t n_neighbors;
    bool is_with_all; /* its neighbours, distant ones too */
    const px_pattern *plain;
    size_t most_entries, most_neighbors; /* that any rank sends or receives in a redistribution */
} px_job;

#define PX_NEVER UINT64_MAX

typedef struct px_schedule {
    struct px_schedule *next;
    px_job job;
    size_t n_fields, n_blocks; /* as the caller gives them */
    bool overlaps;             /* what is written may be what is read */

    bool is_located;      /* the pointers below fit the fields' data */
    bool is_simple;       /* one plane of one field, on one thread */
    bool needs_copies[2]; /* by direction: it has copies beside what moves in place */
    bool
        copies_each[2]; /* the same: it is simple, all routes are direct, and no copy is left out */
    bool copies_locally;
    bool stages_local;  /* local copies go through the scratch array */
    bool writes_early;  /* destinations may be written before all has arrived, in any order */
    bool has_succeeded; /* on this rank */
    bool is_described;  /* the neighbours know its number */
    uint64_t epoch;     /* of the neighbourhood, when the routes were chosen */
    uint64_t steady_in; /* the epoch in which a run needs nothing but to be located; or PX_NEVER */
    px_layout layout;
    size_t piece_bytes; /* where memory must be bounded; else 0 */

    px_part *parts; /* in the order of a message */
    px_program *programs;
    size_t local_bytes, scratch_bytes;
    size_t backup_bytes; /* of the fields, where that lets local folds go first; else 0 */

    /* A direct route is one MPI message each way, with tags that both ends know. */
    px_route_to *routes; /* the direct ones first, each kind in the order of sending */
    size_t n_routes, n_direct, direct_bytes, staging_bytes;
    MPI_Request *handles;      /* their sends, and then their receives */
    px_buffer *staging;        /* the scratch array, their messages and the backup; or NULL */
    unsigned char **tables[3]; /* of arrays: by direction, and one to work in */

    /* With an array on a device, every message is packed whole, into a buffer of its own. */
    bool uses_device, uses_host;
    size_t device_scratch_bytes;
    const px_gpu *gpu; /* that has its image; or NULL */
    px_device_address image;
    px_launch launches[PX_STEP_COUNT];

    char text[PX_NOTICE_TEXT_BYTES];
    px_array arrays[]; /* n_fields for each block */
} px_schedule;

/* One whose arrays the caller fills in, along with overlaps, text and the layout's signature. NULL
 * if there is no memory. */
px_schedule *px_schedule_new(const px_job *job, size_t n_fields, size_t n_blocks);

/* Whether there was memory for it. No sum of its bytes may overflow. */
bool px_schedule_compile(px_schedule *schedule, const px_neighborhood *neighborhood,
                         const px_engine *engine);

/* Chooses the routes by what the neighbours now know. */
void px_schedule_route(px_schedule *schedule, const px_neighborhood *neighborhood,
                       px_engine *engine);

/* Points the tables and the direct routes at the fields and the staging. Returns whether there was
 * memory for that. */
bool px_schedule_locate(px_schedule *schedule, px_engine *engine);

void px_schedule_drop_staging(px_schedule *schedule, px_engine *engine);

void px_schedule_drop_image(px_schedule *schedule);

void px_schedule_free(px_schedule *schedule, px_engine *engine);

/* The side that this rank's entries are on in a message of that direction. */
static inline px_side px_side_of(const px_schedule *schedule, px_direction direction)
{
    return direction == PX_OUT ? schedule->job.from : px_opposite(schedule->job.from);
}

static inline const px_portion *px_portion_of(const px_schedule *schedule,
                                              const px_pattern *pattern,
                                              const px_neighbor *neighbor, px_direction direction)
{
    const size_t index = neighbor->array - px_message_array(schedule->job.n_blocks, 0);
    return &pattern->portions[index][px_side_of(schedule, direction)];
}

static inline unsigned char *px_leg_in_field(const px_schedule *schedule, const px_leg *leg)
{
    return (unsigned char *)schedule->arrays[leg->block].field.data + leg->offset;
}

/* Binds a move of the pattern to one field. */
void px_schedule_bind(const px_schedule *schedule, size_t field, px_move move, px_copy *copy);

/* Carries out the step for the fields on the host. */
void px_schedule_copy_parts(const px_schedule *schedule, px_step step);

/* Leaves out the messages that are NULL in the table of their direction. */
PX_INLINE void px_schedule_copy(const px_schedule *schedule, px_step step)
{
    if (PX_LIKELY(schedule->is_simple))
        px_copies_run(schedule->programs->copies[step], schedule->tables[step == PX_PACKING]);
    else
        px_schedule_copy_parts(schedule, step);
}

#endif
