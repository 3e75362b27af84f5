/* du/dt = u x curl u - grad p + viscosity * laplacian u. Derivatives are taken in the spectrum and
 * the product in space. The pressure takes away the part of each mode that lies along k. */
#include "taylor-green.h"

#include <math.h>
#include <stdlib.h>

flow flow_create(const pencils *pencils, double viscosity)
{
    const size_t modes = 3 * pencils->n_modes, points = 3 * pencils->n_points;
    return (flow){.pencils = pencils,
                  .viscosity = viscosity,
                  .state = allocate(modes, sizeof(double complex)),
                  .stage = allocate(modes, sizeof(double complex)),
                  .slope = allocate(modes, sizeof(double complex)),
                  .next = allocate(modes, sizeof(double complex)),
                  .velocity = allocate(points, sizeof(double)),
                  .vorticity = allocate(points, sizeof(double))};
}

void flow_destroy(flow *self)
{
    free(self->state);
    free(self->stage);
    free(self->slope);
    free(self->next);
    free(self->velocity);
    free(self->vorticity);
}

/* For speeds near 1, and for the fastest decay of any mode. */
double flow_stable_step(const flow *self)
{
    const double n = self->pencils->n;
    return 1 / (n + self->viscosity * n * n / 2);
}

void flow_evaluate(flow *self, const double complex *spectrum)
{
    const size_t count = self->pencils->n_modes;
    double complex *curl = self->slope;
    for (size_t i = 0; i < count; i++) {
        double k[3];
        pencils_wavenumber(self->pencils, i, k);
        for (size_t c = 0; c < 3; c++) {
            const size_t a = (c + 1) % 3, b = (c + 2) % 3;
            curl[c * count + i] =
                I * (k[a] * spectrum[b * count + i] - k[b] * spectrum[a * count + i]);
        }
    }
    pencils_to_space(self->pencils, spectrum, self->velocity);
    pencils_to_space(self->pencils, curl, self->vorticity);
}

/* Overwrites the vorticity with u x curl u. */
static void cross(flow *self)
{
    const size_t count = self->pencils->n_points;
    for (size_t i = 0; i < count; i++) {
        const double *u = self->velocity + i;
        double *w = self->vorticity + i, product[3];
        for (size_t c = 0; c < 3; c++) {
            const size_t a = (c + 1) % 3 * count, b = (c + 2) % 3 * count;
            product[c] = u[a] * w[b] - u[b] * w[a];
        }
        for (size_t c = 0; c < 3; c++)
            w[c * count] = product[c];
    }
}

static void find_slope(flow *self, const double complex *spectrum)
{
    const size_t count = self->pencils->n_modes;
    flow_evaluate(self, spectrum);
    cross(self);
    pencils_to_spectrum(self->pencils, self->vorticity, self->slope);
    for (size_t i = 0; i < count; i++) {
        double k[3];
        pencils_wavenumber(self->pencils, i, k);
        double complex *slope = self->slope + i;
        const double k2 = k[X] * k[X] + k[Y] * k[Y] + k[Z] * k[Z];
        const double complex along =
            k[X] * slope[0] + k[Y] * slope[count] + k[Z] * slope[2 * count];
        /* The two-thirds rule: the product's higher modes are aliased. Its mean is zero. */
        const bool is_kept =
            k2 > 0 && 3 * fmax(k[X], fmax(fabs(k[Y]), fabs(k[Z]))) < self->pencils->n;
        for (size_t c = 0; c < 3; c++)
            slope[c * count] = (is_kept ? slope[c * count] - along * k[c] / k2 : 0) -
                               self->viscosity * k2 * spectrum[c * count + i];
    }
}

/* The classical Runge-Kutta method. */
void flow_advance(flow *self, double dt)
{
    const double weights[] = {dt / 6, dt / 3, dt / 3, dt / 6}, reaches[] = {dt / 2, dt / 2, dt, 0};
    for (int s = 0; s < 4; s++) {
        find_slope(self, s == 0 ? self->state : self->stage);
        for (size_t i = 0; i < 3 * self->pencils->n_modes; i++) {
            self->next[i] = (s == 0 ? self->state : self->next)[i] + weights[s] * self->slope[i];
            self->stage[i] = self->state[i] + reaches[s] * self->slope[i];
        }
    }
    double complex *old = self->state;
    self->state = self->next;
    self->next = old;
}
