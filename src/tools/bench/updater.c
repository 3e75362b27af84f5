#include "tools/bench/updater.h"

#include <stdlib.h>
#include <string.h>

typedef struct runner {
    const px_halo_case *halo;
    const px_updater *updater;
    double *stamp; /* shared, so that no variant finds its stamp left there by another */
} runner;

static void require(const runner *self, bool right)
{
    if (!right)
        px_bench_abort("%s: %s left a wrong value", self->halo->title.text, self->updater->name);
}

static void verify(const runner *self)
{
    self->halo->number(self->halo->array);
    self->updater->update(self->updater->state);
    require(self, self->halo->is_numbered(self->halo->array));
}

static void run_rounds(void *state, size_t repeats)
{
    const runner *self = state;
    const px_halo_case *halo = self->halo;
    for (size_t round = 0; round < repeats; round++) {
        halo->stamp(halo->array, --*self->stamp);
        self->updater->update(self->updater->state);
        require(self, halo->is_stamped(halo->array, *self->stamp));
    }
    if (halo->finish_rounds)
        require(self, halo->finish_rounds(halo->array));
}

size_t px_benchmark_updaters(const px_bench *bench, const px_halo_case *halo,
                             px_updater updaters[PX_MOST_UPDATERS], size_t count,
                             px_variant results[PX_MOST_UPDATERS])
{
#ifdef HAVE_PETSC
    if (halo->list_ghosts)
        updaters[count++] = px_petsc_updater(bench->comm, halo);
#endif
    double stamp = -1; /* and downwards, away from the numbers that verify leaves */
    runner runners[PX_MOST_UPDATERS];
    for (size_t i = 0; i < count; i++) {
        runners[i] = (runner){halo, &updaters[i], &stamp};
        results[i] =
            (px_variant){.name = updaters[i].name, .run = run_rounds, .state = &runners[i]};
        verify(&runners[i]);
    }
    px_benchmark(bench, halo->title.text, results, count);
    for (size_t i = 0; i < count; i++)
        updaters[i].destroy(updaters[i].state);
    return count;
}

typedef struct planned {
    pexch_plan *plan;
    size_t n_fields;
    pexch_field fields[PX_MOST_FIELDS];
} planned;

static void update_planned(void *state)
{
    planned *self = state;
    px_must(pexch_plan_update(self->plan, self->fields, self->n_fields, NULL));
}

static void destroy_planned(void *state)
{
    planned *self = state;
    pexch_plan_destroy(self->plan);
    free(self);
}

px_updater px_fields_updater(pexch_plan *plan, const pexch_field *fields, size_t n_fields)
{
    planned *self = px_bench_allocate(1, sizeof *self);
    *self = (planned){.plan = plan, .n_fields = n_fields};
    memcpy(self->fields, fields, n_fields * sizeof *fields);
    return (px_updater){"pexch", update_planned, destroy_planned, self};
}

px_updater px_plan_updater(pexch_plan *plan, double *values)
{
    pexch_field field = {.data = values, .type = PEXCH_DOUBLE, .components = 1};
    return px_fields_updater(plan, &field, 1);
}
