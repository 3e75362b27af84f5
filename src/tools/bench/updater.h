/* The benchmark between several ways to fill the ghosts of an array, or to do another plan's work.
 */
#ifndef PX_TOOLS_UPDATER_H
#define PX_TOOLS_UPDATER_H

#include "tools/bench/benchmark.h"

/* One way to fill the ghosts. Both functions are collective. */
typedef struct px_updater {
    const char *name;
    void (*update)(void *state);
    void (*destroy)(void *state);
    void *state;
} px_updater;

/* A ghost, and the entry on some rank that it copies. */
typedef struct px_leaf {
    size_t index, owner_index;
    int owner;
} px_leaf;

/* An array with ghosts, and the solver's work on it. */
typedef struct px_halo_case {
    px_short_text title;
    void *array;
    /* For PETSc, which sits out a case without list_ghosts. */
    double *values;
    size_t n_values, n_ghosts;
    void (*list_ghosts)(const void *array, px_leaf *leaves);
    /* Before the benchmark: each owned entry gets a value of its own, and each ghost must follow.
     */
    void (*number)(void *array);
    bool (*is_numbered)(const void *array);
    /* In each round: the entries that leave the rank are written, and those that came are read. */
    void (*stamp)(void *array, double stamp);
    bool (*is_stamped)(const void *array, double stamp);
    /* May be NULL. Where a round only queues its work: waits for it, and says if all was right. */
    bool (*finish_rounds)(const void *array);
} px_halo_case;

enum { PX_MOST_UPDATERS = 5 };

/* Collective. Verifies the updaters, times them into results, and destroys them. In a build with
 * PETSc, its star forest joins them as the last. Returns the number of results. */
size_t px_benchmark_updaters(const px_bench *bench, const px_halo_case *halo,
                             px_updater updaters[PX_MOST_UPDATERS], size_t count,
                             px_variant results[PX_MOST_UPDATERS]);

enum { PX_MOST_FIELDS = 5 };

/* Both take over the plan. The second updates one plain field. */
px_updater px_fields_updater(pexch_plan *plan, const pexch_field *fields, size_t n_fields);
px_updater px_plan_updater(pexch_plan *plan, double *values);

/* Collective. PETSc's star forest, in a build with HAVE_PETSC. One may exist at a time. */
px_updater px_petsc_updater(MPI_Comm comm, const px_halo_case *halo);

#endif
