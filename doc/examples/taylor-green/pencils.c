/* A three-dimensional Fourier transform: serial transforms along x, y and z, with a transpose
 * between each two that makes the next axis whole and contiguous. */
#include "taylor-green.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t cells_of(const pencils *self, int axis)
{
    return self->n_lines[axis] * (size_t)self->blocks[axis].extent[axis];
}

static void plan_transposes(pencils *self, pexch_context *context, int n_ranks, int rank)
{
    /* The transform of n real values along x has n / 2 + 1 modes. */
    const pexch_grid grid = {.dims = 3, .extent = {self->n / 2 + 1, self->n, self->n}};
    /* With the ranks in p rows and q columns, each transpose stays within a row or a column. */
    int sides[2] = {0, 0};
    MPI_Dims_create(n_ranks, 2, sides);
    const int p = sides[1], q = sides[0], parts[3][3] = {{1, p, q}, {p, 1, q}, {p, q, 1}};
    for (int axis = X; axis <= Z; axis++)
        check(pexch_grid_split_into(&grid, parts[axis], n_ranks, rank, &self->blocks[axis]));

    const pexch_layout x = {.blocks = &self->blocks[X], .n_blocks = 1, .order = {X, Y, Z}};
    const pexch_layout y = {.blocks = &self->blocks[Y], .n_blocks = 1, .order = {Y, X, Z}};
    const pexch_layout z = {.blocks = &self->blocks[Z], .n_blocks = 1, .order = {Z, X, Y}};
    check(pexch_plan_create_transpose(context, "x to y", &grid, &x, &y, &self->x_to_y));
    check(pexch_plan_create_transpose(context, "y to z", &grid, &y, &z, &self->y_to_z));
}

/* If FFTW timed its algorithms, or saw how many lines a rank has or how they are aligned, its
 * choice and so its rounding would depend on the number of ranks. */
static void plan_lines(pencils *self)
{
    const unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;
    double *values = allocate((size_t)self->n, sizeof *values);
    double complex *modes = allocate((size_t)self->n, sizeof *modes);
    self->from_real = fftw_plan_dft_r2c_1d(self->n, values, modes, flags);
    self->to_real = fftw_plan_dft_c2r_1d(self->n, modes, values, flags);
    self->forward = fftw_plan_dft_1d(self->n, modes, modes, FFTW_FORWARD, flags);
    self->backward = fftw_plan_dft_1d(self->n, modes, modes, FFTW_BACKWARD, flags);
    if (!self->from_real || !self->to_real || !self->forward || !self->backward)
        fail("FFTW made no plan");
    free(values);
    free(modes);
}

pencils pencils_create(pexch_context *context, int n_ranks, int rank, int n)
{
    pencils self = {.n = n};
    plan_transposes(&self, context, n_ranks, rank);
    plan_lines(&self);
    for (int axis = X; axis <= Z; axis++) {
        const int64_t *extent = self.blocks[axis].extent;
        self.n_lines[axis] = (size_t)(extent[(axis + 1) % 3] * extent[(axis + 2) % 3]);
        self.work[axis] = allocate(3 * cells_of(&self, axis), sizeof(double complex));
    }
    self.n_points = self.n_lines[X] * (size_t)n;
    self.n_modes = cells_of(&self, Z);
    return self;
}

void pencils_destroy(pencils *self)
{
    for (int axis = X; axis <= Z; axis++)
        free(self->work[axis]);
    pexch_plan_destroy(self->x_to_y);
    pexch_plan_destroy(self->y_to_z);
    fftw_destroy_plan(self->from_real);
    fftw_destroy_plan(self->to_real);
    fftw_destroy_plan(self->forward);
    fftw_destroy_plan(self->backward);
    fftw_cleanup();
}

void pencils_position(const pencils *self, size_t point, double position[3])
{
    const pexch_block *block = &self->blocks[X];
    const int64_t line = (int64_t)point / self->n;
    const int64_t cell[3] = {(int64_t)point % self->n, block->start[Y] + line % block->extent[Y],
                             block->start[Z] + line / block->extent[Y]};
    for (int axis = X; axis <= Z; axis++)
        position[axis] = 2 * acos(-1) * (double)cell[axis] / self->n;
}

void pencils_wavenumber(const pencils *self, size_t mode, double k[3])
{
    const pexch_block *block = &self->blocks[Z];
    const int64_t line = (int64_t)mode / self->n;
    const int64_t cell[3] = {block->start[X] + line % block->extent[X],
                             block->start[Y] + line / block->extent[X], (int64_t)mode % self->n};
    for (int axis = X; axis <= Z; axis++)
        k[axis] = (double)(2 * cell[axis] <= self->n ? cell[axis] : cell[axis] - self->n);
}

/* The three components of a vector travel in one message. A complex number is two doubles. */
static void list_fields(const pencils *self, pexch_field fields[3][3])
{
    for (int axis = X; axis <= Z; axis++)
        for (size_t c = 0; c < 3; c++)
            fields[axis][c] = (pexch_field){.data = self->work[axis] + c * cells_of(self, axis),
                                            .type = PEXCH_DOUBLE,
                                            .components = 2,
                                            .length = cells_of(self, axis)};
}

static void transform_lines(const pencils *self, int axis, fftw_plan plan)
{
    double complex *line = self->work[axis];
    for (size_t i = 0; i < 3 * self->n_lines[axis]; i++, line += self->n)
        fftw_execute_dft(plan, line, line);
}

void pencils_to_spectrum(const pencils *self, double *field, double complex *spectrum)
{
    const size_t n = (size_t)self->n;
    pexch_field fields[3][3];
    list_fields(self, fields);
    for (size_t i = 0; i < 3 * self->n_lines[X]; i++)
        fftw_execute_dft_r2c(self->from_real, field + i * n, self->work[X] + i * (n / 2 + 1));
    check(pexch_plan_forward(self->x_to_y, fields[X], fields[Y], 3, NULL));
    transform_lines(self, Y, self->forward);
    check(pexch_plan_forward(self->y_to_z, fields[Y], fields[Z], 3, NULL));
    transform_lines(self, Z, self->forward);
    for (size_t i = 0; i < 3 * self->n_modes; i++)
        spectrum[i] = self->work[Z][i] / (double)(n * n * n);
}

void pencils_to_space(const pencils *self, const double complex *spectrum, double *field)
{
    const size_t n = (size_t)self->n;
    pexch_field fields[3][3];
    list_fields(self, fields);
    memcpy(self->work[Z], spectrum, 3 * self->n_modes * sizeof *spectrum);
    transform_lines(self, Z, self->backward);
    check(pexch_plan_backward(self->y_to_z, fields[Z], fields[Y], 3, NULL));
    transform_lines(self, Y, self->backward);
    check(pexch_plan_backward(self->x_to_y, fields[Y], fields[X], 3, NULL));
    for (size_t i = 0; i < 3 * self->n_lines[X]; i++)
        fftw_execute_dft_c2r(self->to_real, self->work[X] + i * (n / 2 + 1), field + i * n);
}
