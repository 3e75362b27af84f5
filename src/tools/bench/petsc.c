/* PETSc's star forest as a peer. PETSc lives only as long as the forest, so that nothing else runs
 * under its signal handlers. */
#include "tools/bench/updater.h"

#include <petscsf.h>
#include <stdlib.h>

typedef struct forest {
    PetscSF graph;
    double *values;
} forest;

static void must(PetscErrorCode code)
{
    if (code != 0)
        px_bench_abort("PETSc failed with code %d", (int)code);
}

static void update(void *state)
{
    forest *self = state;
    must(PetscSFBcastBegin(self->graph, MPI_DOUBLE, self->values, self->values, MPI_REPLACE));
    must(PetscSFBcastEnd(self->graph, MPI_DOUBLE, self->values, self->values, MPI_REPLACE));
}

static void destroy(void *state)
{
    forest *self = state;
    must(PetscSFDestroy(&self->graph));
    must(PetscFinalize());
    free(self);
}

px_updater px_petsc_updater(MPI_Comm comm, const px_halo_case *halo)
{
    size_t n_leaves = halo->n_ghosts;
    px_leaf *leaves = px_bench_allocate(n_leaves, sizeof *leaves);
    halo->list_ghosts(halo->array, leaves);
    forest *self = px_bench_allocate(1, sizeof *self);
    PetscInt *indices = px_bench_allocate(n_leaves, sizeof *indices);
    PetscSFNode *owners = px_bench_allocate(n_leaves, sizeof *owners);
    for (size_t i = 0; i < n_leaves; i++) {
        indices[i] = (PetscInt)leaves[i].index;
        owners[i] = (PetscSFNode){leaves[i].owner, (PetscInt)leaves[i].owner_index};
    }
    self->values = halo->values;
    must(PetscInitializeNoArguments());
    must(PetscSFCreate(comm, &self->graph));
    must(PetscSFSetGraph(self->graph, (PetscInt)halo->n_values, (PetscInt)n_leaves, indices,
                         PETSC_COPY_VALUES, owners, PETSC_COPY_VALUES));
    must(PetscSFSetUp(self->graph));
    free(leaves);
    free(indices);
    free(owners);
    return (px_updater){"PETSc", update, destroy, self};
}
