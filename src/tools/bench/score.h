/* The cells in which a benchmark's results are printed. */
#ifndef PX_TOOLS_SCORE_H
#define PX_TOOLS_SCORE_H

#include "tools/bench/benchmark.h"

/* A cell of microseconds for each variant. */
static inline void px_score_times(px_sheet *sheet, const px_variant *variants, size_t count)
{
    for (size_t i = 0; i < count; i++)
        px_sheet_real(sheet, variants[i].seconds * 1e6, 2);
}

/* Two cells: the first time over the second, and its target, which is 0 where none applies. */
static inline void px_score_ratio(px_sheet *sheet, const px_variant *first,
                                  const px_variant *second, double target)
{
    px_sheet_real(sheet, first->seconds / second->seconds, 2);
    if (target > 0)
        px_sheet_real(sheet, target, 2);
    else
        px_sheet_blank(sheet);
}

/* The target of allreduce and pexch_exchange_buf, where they too have only MPI to use. */
static inline double px_shm_off_target(size_t bytes)
{
    return bytes <= 128 ? 0.8 : bytes <= 8192 ? 0.85 : 0.9;
}

/* The sizes that have a target between nodes: a copy or a second message would show most there. */
static inline bool px_has_tcp_target(px_setup setup, size_t bytes)
{
    return setup == PX_TWO_NODES && bytes >= 8192 && bytes <= 65536;
}

/* The target of a plan whose messages go through MPI, or 0. */
static inline double px_plan_over_mpi_target(px_setup setup, size_t bytes)
{
    if (setup == PX_SHM_OFF)
        return bytes < 1024 ? 0.85 : 0.92;
    return px_has_tcp_target(setup, bytes) ? 0.92 : 0;
}

#endif
