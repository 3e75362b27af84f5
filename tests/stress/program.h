/* Random programs of pexch calls, and the model that predicts their results.
 *
 * Every rank draws the same program from the seed, and all data follow from it, so each rank works
 * out what it must receive without communicating. A rank's own dice decide whether it blocks, and
 * when and in what order it completes. No program can deadlock: ranks start operations in one
 * order, and wait only for those that they have started. */
#ifndef STRESS_PROGRAM_H
#define STRESS_PROGRAM_H

#include "support/support.h"

typedef struct operation operation;
typedef struct program program;

/* What an operation runs on. */
typedef enum site_type {
    ANY_CHANNEL,
    NEIGHBOR_CHANNEL,
    PLAN,
    SHARED_IDS,
    TRANSPOSE,
    BARE_CONTEXT,
    N_SITE_TYPES
} site_type;

/* Who sends what to whom. */
typedef struct traffic {
    uint64_t shape, content; /* the partners and the scale; the sizes and the bytes */
    size_t elem_size;
    bool reversed;
} traffic;

typedef struct kind {
    const char *name;
    site_type site;
    bool spreads_errors; /* one rank's bad argument reaches all */
    /* Says what it expects, and makes the call. */
    pexch_status (*start)(operation *op);
} kind;

/* A call site: a handle, and the one operation that runs or last ran on it. */
struct operation {
    program *program;
    site_type site;
    uint64_t site_seed;
    pexch_channel *channel;
    pexch_plan *plan;
    struct halo *halo;
    traffic traffic;
    bool echoes; /* the channel's received messages are those of traffic */

    const kind *kind;
    int number;
    uint64_t seed, dice; /* the same on every rank */
    int root;
    bool doomed, errs;       /* some rank passes a bad argument; this one does */
    pexch_request **request; /* for the call: NULL, or one of the next */
    pexch_request *requests[2];
    pexch_status status;
    bool open;
    bool stays_lent; /* the context broke under it */

    struct buffer *buffers;
    pexch_message *expected; /* by source */
    size_t received_elem_size;
};

/* Statuses as a set. */
#define STATUS_BIT(status) (1U << (status))

struct program {
    uint64_t seed;
    size_t largest;     /* bytes in one message */
    unsigned tolerated; /* statuses that an injected failure may cause; 0 if there is none */

    pexch_context *context;
    uint64_t own_dice;
    unsigned seen; /* those of the tolerated statuses that came */
    int n_operations;
    operation *sites;
};

/* The caller makes the context, and destroys it after the end. */
void program_begin(program *run);
void program_end(program *run);

/* Starts operations of random kinds, or one of each kind. */
void program_run_random(program *run, int n_operations);
void program_run_each_kind(program *run);

/* Whether status is PEXCH_OK. If not, it must be tolerated. */
bool program_accept(program *run, pexch_status status);

/* The value of an environment variable. */
uint64_t number_from(const char *variable, uint64_t otherwise);

/* ---- For the kinds, whose lists end with a NULL name ---- */

extern const kind exchange_kinds[], collective_kinds[], reduction_kinds[], plan_kinds[];
extern const kind shared_id_kinds[], transpose_kinds[];

/* Gives a site its neighbour channel, or its plan and halo. */
pexch_status neighbors_create(operation *op);
pexch_status halo_create(operation *op);
pexch_status shared_ids_create(operation *op);
pexch_status transpose_create(operation *op);

/* Notes the status of one of the operation's calls. */
void op_record(operation *op, pexch_status status);

/* Zeroed memory that lasts until the site's next operation. What is lent is overwritten as soon as
 * the operation is complete. */
void *op_keep(operation *op, size_t count, size_t size);
void *op_lend(operation *op, size_t count, size_t size);

/* Memory that must equal *expected, which the caller fills, at completion. */
void *op_output(operation *op, size_t bytes, void **expected);

/* A random number up to largest, of which each order of magnitude is rarer than the one before. */
size_t random_size(uint64_t *dice, size_t largest);

/* Moves the site's traffic on, often with the same shape as before. */
void traffic_renew(operation *op);

size_t traffic_count(const operation *op, int source, int destination);

/* This rank's message for destination, in lent memory. */
pexch_message traffic_send(operation *op, int destination);

/* Expects, on this rank, what source has for destination. */
void traffic_expect(operation *op, int source, int destination);

/* This rank's messages to all, in random order and with some of the empty ones. */
pexch_message *traffic_sends(operation *op, size_t *n_sends);

/* The element size to pass, which is invalid on a rank that errs. */
static inline size_t passed_elem_size(const operation *op)
{
    return op->errs ? 0 : op->traffic.elem_size;
}

bool are_neighbors(const operation *op, int source, int destination);

/* ---- Numbers small enough to be exact in every type, in whatever order they are summed ---- */

pexch_type random_type(uint64_t *dice);
size_t type_size(pexch_type type);
int64_t model_value(uint64_t seed, int rank, size_t index);
int64_t model_combine(pexch_op op, int64_t a, int64_t b);
void store_value(void *array, size_t index, pexch_type type, int64_t value);

/* For program.c. */
void op_check(operation *op);
void op_check_received(const operation *op);
void op_release(operation *op);

#endif
