#include "plan/grid/halos.h"

#include <stdlib.h>

const px_pattern *px_grid_pattern(pexch_plan *plan, unsigned flags, pexch_request *request)
{
    px_pattern *pattern = NULL;
    LL_SEARCH_SCALAR(&plan->pattern, pattern, flags, flags);
    if (pattern)
        return pattern;
    px_builder builder = {.plan = plan};
    px_setup *setup = &builder.setup;
    builder.pattern = pattern = px_setup_take(setup, 1, sizeof *pattern);
    if (pattern) {
        *pattern = (px_pattern){.lengths = px_setup_take(setup, plan->n_blocks, sizeof(size_t)),
                                .flags = flags,
                                .next = plan->pattern.next};
        if (flags & PX_COMBINING) {
            px_grid_add_copies(&builder, flags);
        } else {
            px_grid_add_regions(&builder, flags);
            px_build_portions(&builder);
        }
        if (px_setup_ok(setup))
            return plan->pattern.next = pattern;
        px_pattern_clear(pattern);
        free(pattern);
    }
    px_fail(request, setup->error.status, "%s", setup->error.text);
    return NULL;
}
