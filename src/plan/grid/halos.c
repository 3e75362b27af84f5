#include "plan/grid/halos.h"

#include <stdlib.h>
#include <string.h>

static void free_halo(px_grid_halo *halo)
{
    free(halo->remote[PX_OWNER].list);
    free(halo->remote[PX_GHOST].list);
    free(halo->local.list);
    free(halo->counts);
    free(halo->lengths);
    free(halo);
}

void px_grid_halos_free(void *halos)
{
    px_grid_halos *self = halos;
    while (self->known) {
        px_grid_halo *halo = self->known;
        self->known = halo->next;
        free_halo(halo);
    }
    free(self->blocks);
    free(self->contacts);
    free(self);
}

/* The draft's neighbours are some of the plan's, in the same order. */
static void use_neighbors_of(const pexch_plan *plan, const pexch_plan *draft, px_grid_halo *halo,
                             px_setup *setup)
{
    halo->counts = px_setup_take(setup, plan->n_neighbors, sizeof *halo->counts);
    size_t *numbers = px_setup_take(setup, draft->n_neighbors, sizeof *numbers);
    if (!numbers)
        return;
    memset(halo->counts, 0, plan->n_neighbors * sizeof *halo->counts);
    for (size_t i = 0, number = 0; i < draft->n_neighbors; i++) {
        while (plan->neighbors[number].rank != draft->neighbors[i].rank)
            number++;
        numbers[i] = number;
        memcpy(halo->counts[number], draft->neighbors[i].count, sizeof *halo->counts);
    }
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++)
        for (size_t i = 0; i < halo->remote[side].count; i++) {
            size_t *message = &halo->remote[side].list[i].place[px_opposite(side)].array;
            *message = plan->n_blocks + numbers[*message - plan->n_blocks];
        }
    free(numbers);
}

const px_grid_halo *px_grid_halo_derive(pexch_plan *plan, unsigned flags, pexch_request *request)
{
    px_grid_halos *halos = px_grid_halos_of(plan);
    pexch_plan draft = {.n_blocks = plan->n_blocks};
    px_builder builder = {.plan = &draft};
    px_setup *setup = &builder.setup;
    px_grid_halo *halo = px_setup_take(setup, 1, sizeof *halo);
    if (halo) {
        draft.lengths = px_setup_take(setup, plan->n_blocks, sizeof *draft.lengths);
        px_grid_add_regions(&builder, halos, flags);
        *halo = (px_grid_halo){.next = halos->known,
                               .flags = flags & PX_HALO_FLAGS,
                               .remote = {draft.remote[PX_OWNER], draft.remote[PX_GHOST]},
                               .local = draft.local,
                               .lengths = draft.lengths};
        use_neighbors_of(plan, &draft, halo, setup);
        free(draft.neighbors);
        if (px_setup_ok(setup))
            return halos->known = halo;
        free_halo(halo);
    }
    px_fail(request, setup->error.status, "%s", setup->error.text);
    return NULL;
}
