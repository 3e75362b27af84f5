/* Conjugate gradients for the pressure equation.
 *
 * A cell's arithmetic is the same whichever rank owns it. Only a dot product could depend on the
 * split, through the order of its terms, and pexch_sum_exact rules that out. So every iterate, and
 * the whole run, has the same bits on any number of ranks. */
#include "cavity.h"

#include <stdlib.h>

poisson poisson_create(const mesh *mesh)
{
    return (poisson){.solution = mesh_new_field(mesh),
                     .residual = mesh_new_field(mesh),
                     .direction = mesh_new_field(mesh),
                     .image = mesh_new_field(mesh),
                     .terms = allocate(box_size(mesh->own), sizeof(double))};
}

void poisson_destroy(poisson *poisson)
{
    free(poisson->solution);
    free(poisson->residual);
    free(poisson->direction);
    free(poisson->image);
    free(poisson->terms);
}

static double dot(const job *job, const mesh *mesh, const double *a, const double *b, double *terms)
{
    size_t count = 0;
    for (int j = mesh->own.j0; j < mesh->own.j1; j++)
        for (size_t c = at(mesh, mesh->own.i0, j), end = at(mesh, mesh->own.i1, j); c < end; c++)
            terms[count++] = a[c] * b[c];
    double sum = 0;
    check(pexch_sum_exact(job->context, terms, count, 1, &sum, NULL));
    return sum;
}

/* out = a x + b out */
static void combine(const mesh *mesh, double a, const double *x, double b, double *out)
{
    for (int j = mesh->own.j0; j < mesh->own.j1; j++)
        for (size_t c = at(mesh, mesh->own.i0, j), end = at(mesh, mesh->own.i1, j); c < end; c++)
            out[c] = a * x[c] + b * out[c];
}

static void update_ghosts(const mesh *mesh, double *values)
{
    pexch_field field = mesh_field(mesh, values);
    check(pexch_plan_update(mesh->halo, &field, 1, NULL));
}

/* Minus the Laplacian, times the area of a cell. Nothing flows through a wall. */
static void apply_operator(const mesh *mesh, double *x, double *out)
{
    update_ghosts(mesh, x);
    int last = mesh->cells - 1;
    for (int j = mesh->own.j0; j < mesh->own.j1; j++) {
        size_t c = at(mesh, mesh->own.i0, j);
        for (int i = mesh->own.i0; i < mesh->own.i1; i++, c++) {
            double left = i > 0 ? x[c - 1] : x[c];
            double right = i < last ? x[c + 1] : x[c];
            double below = j > 0 ? x[c - mesh->row] : x[c];
            double above = j < last ? x[c + mesh->row] : x[c];
            out[c] = 4 * x[c] - (left + right + below + above);
        }
    }
}

void poisson_solve(poisson *poisson, const job *job, const mesh *mesh, double tolerance)
{
    double *x = poisson->solution;
    double *r = poisson->residual;
    double *d = poisson->direction;
    double *image = poisson->image;
    combine(mesh, 0, r, 0, x);
    combine(mesh, 1, r, 0, d);
    double squared = dot(job, mesh, r, r, poisson->terms);
    for (int k = 0; !(squared <= tolerance * tolerance); k++) {
        if (k == mesh->cells * mesh->cells)
            fail("the pressure solver did not converge");
        apply_operator(mesh, d, image);
        double length = squared / dot(job, mesh, d, image, poisson->terms);
        combine(mesh, length, d, 1, x);
        combine(mesh, -length, image, 1, r);
        double previous = squared;
        squared = dot(job, mesh, r, r, poisson->terms);
        combine(mesh, 1, r, squared / previous, d);
        poisson->iterations++;
    }
    update_ghosts(mesh, x);
}
