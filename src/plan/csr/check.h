/* What makes a matrix well formed. Failures are recorded in the setup. */
#ifndef PX_PLAN_CSR_CHECK_H
#define PX_PLAN_CSR_CHECK_H

#include "channel/setup.h"

static inline size_t px_csr_entries(const pexch_csr *matrix)
{
    return matrix->n_rows > 0 ? (size_t)matrix->row_start[matrix->n_rows] : 0;
}

/* This rank's rows on their own. what is the argument's name. */
bool px_csr_check(px_setup *setup, const char *what, const pexch_csr *matrix, bool needs_values);

/* Collective, after px_csr_check. Whether all ranks' parts are well formed and make up one matrix,
 * and all name the same root, which is -1 for a call without one.
 */
bool px_csr_check_parts(px_setup *setup, const pexch_csr *part, int root);

#endif
