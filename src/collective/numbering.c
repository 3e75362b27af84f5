#include "collective/numbering.h"

bool px_setup_number(px_setup *setup, const char *what, uint64_t count, int64_t *first,
                     int64_t *total)
{
    uint64_t before = 0, all = 0;
    if (setup->status == PEXCH_OK)
        px_setup_step(setup,
                      pexch_prefix_sum(setup->context, &count, &before, 1, PEXCH_UINT64, NULL));
    /* Sums wrap, but the lowest rank at which they go too far still sees it. */
    if (count > INT64_MAX || before > INT64_MAX - count)
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT, "the ranks' %s add up to 2^63 or more",
                     what);
    if (setup->status == PEXCH_OK)
        px_setup_step(
            setup, pexch_allreduce(setup->context, &count, &all, 1, PEXCH_UINT64, PEXCH_SUM, NULL));
    *first = (int64_t)before;
    *total = (int64_t)all;
    return px_setup_agree(setup, NULL, 0);
}
