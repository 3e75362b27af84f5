/* One exchange in which the receivers know neither who sends nor how much. */
#ifndef PX_DISCOVERY_ROUND_H
#define PX_DISCOVERY_ROUND_H

#include "transfer/agree.h"

/* What a rank says of its own sends. Every algorithm but nbx leaves each rank with the same
 * bitwise or of them, so each reads "on some rank". */
enum px_fact {
    PX_FACT_SENT = 1,
    PX_FACT_SPARSE = 2,  /* it sends to fewer than half of the ranks */
    PX_FACT_SMALL = 4,   /* its messages are small on average */
    PX_FACT_LARGE = 8,   /* they are not */
    PX_FACT_MOVED = 16,  /* its destinations are not those of the round before */
    PX_FACT_HEAVY = 32,  /* its small messages add up to much */
    PX_FACT_CHANGED = 64 /* reserved for the channel */
};

/* A set of ranks, ascending, in memory from the pool. */
typedef struct px_ranks {
    int *ranks;
    size_t count;
} px_ranks;

/* What a channel remembers from round to round. */
typedef struct px_habits {
    px_algorithm algorithm; /* of the last round; PX_AUTO before the first */
    const char *reason;
    bool neighbors_only;
    bool knows_facts;      /* of the last round; under nbx only once they were asked for */
    uint8_t facts;         /* of the last round */
    uint8_t lessons;       /* the facts of the last round that carried anything */
    uint64_t partner_hash; /* of this rank's destinations in that round */
    /* Whom this rank sends to and hears from even if there is nothing to say. For a neighbour
     * channel they are those declared, and hearing covers both directions. */
    px_ranks destinations, sources;
} px_habits;

typedef struct px_round px_round;

/* The ranks that take part in one step: all of them, or the nodes' leaders. */
typedef struct px_team {
    int size, me;
    bool of_leaders;
} px_team;

/* An algorithm delivers sends, leaves what came in request.arrived, and goes on to done. */
struct px_round {
    pexch_request request;
    px_habits *habits;
    px_algorithm algorithm;
    px_outgoing *sends; /* not empty, and a rank at most once */
    size_t n_sends;
    bool sizes_only;
    px_team team;
    px_stage *done;
    px_stage *posted; /* runs once the first messages are under way; may be NULL */
    void *state, *outer_state;
};

/* Chooses the algorithm. To be called when the call starts, so that ranks queue alike. */
void px_round_prepare(px_round *round, px_habits *habits);

/* The first stage. */
void px_round_run(pexch_request *request);

#endif
