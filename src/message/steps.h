/* Whom this rank sends to and hears from in a consensus. It follows from the node map alone.
 *
 * Values go up a tree inside each node, the nodes' leaders swap theirs in a butterfly, and the
 * outcome goes down another tree. On a single node, up to 8 ranks at the top swap theirs at once.
 * Values are combined in the pairwise tree of a node's ranks, and then in that of the nodes. */
#ifndef PX_MESSAGE_STEPS_H
#define PX_MESSAGE_STEPS_H

#include "base/nodes.h"

enum {
    PX_MOST_OPERANDS = 8,
    /* All but three at least double the number of ranks that a value stands for. */
    PX_MOST_STEPS = 31 + 3
};

typedef struct px_rank_list {
    int count, ranks[PX_MOST_OPERANDS];
} px_rank_list;

/* A rank sends its value to the destinations, and replaces it by those of the operands, combined.
 */
typedef struct px_consensus_step {
    px_rank_list destinations, operands;
    int own; /* this rank's position among the operands, or -1 */
} px_consensus_step;

typedef struct px_steps {
    int n_operands;         /* of all steps */
    px_rank_list followers; /* the ranks that get the outcome from this one */
    px_consensus_step *last, list[PX_MOST_STEPS];
} px_steps;

/* For zeroed steps. Without shared memory, each rank of a single node counts as a node. */
void px_steps_lay_out(px_steps *steps, const px_nodes *nodes, bool shares_memory);

#endif
