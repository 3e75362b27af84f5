/* Incompressible flow in a periodic cube of side 2 pi, by a pseudo-spectral method. */
#ifndef TAYLOR_GREEN_H
#define TAYLOR_GREEN_H

#include <complex.h> /* before fftw3.h, which then uses C's complex type */

#include <fftw3.h>
#include <pexch.h>

/* ---- job.c ---- */

_Noreturn void fail(const char *reason);
void check(pexch_status status);
void *allocate(size_t count, size_t size);

/* ---- pencils.c ---- */

enum { X, Y, Z };

/* A vector field is one array: all x components, then all y, then all z. In space, a rank holds
 * n_points values of each; of the spectrum, n_modes. */
typedef struct pencils {
    int n;                 /* points along each axis */
    pexch_block blocks[3]; /* by the axis that is whole, and contiguous */
    size_t n_lines[3], n_points, n_modes;
    double complex *work[3];
    pexch_plan *x_to_y, *y_to_z;
    fftw_plan from_real, to_real, forward, backward; /* each of one line */
} pencils;

pencils pencils_create(pexch_context *context, int n_ranks, int rank, int n);
void pencils_destroy(pencils *self);
void pencils_position(const pencils *self, size_t point, double position[3]);
void pencils_wavenumber(const pencils *self, size_t mode, double k[3]);
void pencils_to_spectrum(const pencils *self, double *field, double complex *spectrum);
void pencils_to_space(const pencils *self, const double complex *spectrum, double *field);

/* ---- flow.c ---- */

typedef struct flow {
    const pencils *pencils;
    double viscosity;
    double complex *state; /* the spectrum of the velocity */
    double complex *stage, *slope, *next;
    double *velocity, *vorticity; /* in space */
} flow;

flow flow_create(const pencils *pencils, double viscosity);
void flow_destroy(flow *self);
double flow_stable_step(const flow *self);
void flow_advance(flow *self, double dt);

/* Sets velocity and vorticity from a spectrum. */
void flow_evaluate(flow *self, const double complex *spectrum);

#endif
