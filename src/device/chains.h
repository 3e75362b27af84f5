/* Copies that depend on each other, as chains that threads can carry out at the same time.
 *
 * Why it is correct: the copies are spelt out as operations on single entries. Two operations are
 * in one chain if one writes an entry that the other reads or writes. So chains share only what
 * none of them writes, and within a chain the operations keep their order. */
#ifndef PX_DEVICE_CHAINS_H
#define PX_DEVICE_CHAINS_H

#include "copy/copy.h"
#include "device/task.h"

typedef struct px_chains {
    px_operation *operations; /* chain by chain, in the order of their first operations */
    uint64_t *starts;
    size_t n_operations, n_chains;
} px_chains;

/* Whether there was memory. The caller frees both arrays in any case. */
bool px_chains_find(px_chains *chains, px_copies copies, size_t entry_bytes);

#endif
