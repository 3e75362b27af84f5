/* Why a call ran on pexch, or did not. */
#ifndef PX_DROPIN_VERDICT_H
#define PX_DROPIN_VERDICT_H

/* Each follows from what MPI makes equal on all ranks of a call, or from what they have agreed on.
 * The exception is a bad argument, which MPI refuses without involving another rank. */
typedef enum px_verdict {
    PX_TAKEN_OVER,
    PX_ONLY_WATCHED,
    PX_NOT_CHOSEN,
    PX_BAD_ARGUMENT,
    PX_OTHER_OPERATION,
    PX_OTHER_TYPE,
    PX_DOUBTFUL_VALUE,
    PX_OTHER_ORDER,
    PX_UNTRIED,
    PX_UNEQUAL_SIZES,
    PX_EMPTY,
    PX_OTHER_SIZE,
    PX_OTHER_LAYOUT,
    PX_NOT_YET_BUSY,
    PX_BEING_FREED,
    PX_DUPLICATING,
    PX_ONE_RANK,
    PX_INTERCOMMUNICATOR,
    PX_SEVERAL_JOBS,
    PX_SEVERAL_NODES,
    PX_GPU,
    PX_NO_ROOM,
    PX_NO_CONTEXT,
    PX_N_VERDICTS
} px_verdict;

#endif
