/* Draws the speed, the streamlines and the tracers as SVG. Nothing here communicates. */
#include "cavity.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 1200, SHADES = 40, PIXELS = 80, DYES = 8 };

static const char *const dyes[DYES] = {"#ff5d8f", "#ff7b72", "#ff9a56", "#ffb84d",
                                       "#ffd35c", "#ffe680", "#fff3b8", "#ffffff"};

static long page_x(double x)
{
    return lround(x * SIDE);
}

static long page_y(double y)
{
    return lround((1 - y) * SIDE);
}

/* From night blue at rest to pale green at the lid's speed. */
static unsigned shade_colour(int shade)
{
    static const double stops[][3] = {
        {10, 14, 39}, {24, 48, 110}, {22, 108, 162}, {52, 178, 186}, {205, 245, 222}};
    double place = 4.0 * shade / SHADES;
    int stop = (int)place;
    unsigned colour = 0;
    for (int k = 0; k < 3; k++) {
        double value = stops[stop][k] + (place - stop) * (stops[stop + 1][k] - stops[stop][k]);
        colour = colour << 8 | (unsigned)value;
    }
    return colour;
}

/* The square root brings out the slow lower half. Pixels past a wall repeat the last one inside. */
static int shade_at(const flow *flow, int column, int row)
{
    vector point = {(fmin(fmax(column, 0), PIXELS - 1) + 0.5) / PIXELS,
                    1 - (fmin(fmax(row, 0), PIXELS - 1) + 0.5) / PIXELS};
    vector velocity = flow_velocity(flow, point);
    return (int)fmin(SHADES * sqrt(hypot(velocity.x, velocity.y)), SHADES - 1);
}

/* Each shade is painted wherever the flow is at least that fast, so that no seams show. */
static void draw_shade(FILE *file, const flow *flow, int shade)
{
    fprintf(file, "<path fill='#%06x' d='", shade_colour(shade));
    for (int row = -3; row < PIXELS + 3; row++)
        for (int column = -3; column < PIXELS + 3; column++) {
            int first = column;
            while (column < PIXELS + 3 && shade_at(flow, column, row) >= shade)
                column++;
            if (column > first)
                fprintf(file, "M%d %dH%dv1H%d", first, row, column, first);
        }
    fputs("'/>\n", file);
}

static void draw_speed(FILE *file, const flow *flow)
{
    fprintf(file, "<g clip-path='url(#box)'><g filter='url(#soft)'><g transform='scale(%d)'>\n",
            SIDE / PIXELS);
    for (int shade = 0; shade < SHADES; shade++)
        draw_shade(file, flow, shade);
    fputs("</g></g></g>\n", file);
}

/* The volume that flows between the floor and each cell's lower left corner. */
static double *stream_function(const flow *flow)
{
    const mesh *m = &flow->mesh;
    double *psi = mesh_new_field(m);
    for (int j = 1; j < m->cells; j++)
        for (int i = 1; i < m->cells; i++)
            psi[at(m, i, j)] = psi[at(m, i, j - 1)] + flow->u[at(m, i, j - 1)] / m->cells;
    return psi;
}

/* Marching squares: joins the points at which the cell's edges cross the level. */
static void draw_crossing(FILE *file, const mesh *m, const double *psi, int i, int j, double level)
{
    const int x[] = {i, i + 1, i + 1, i, i};
    const int y[] = {j, j, j + 1, j + 1, j};
    int crossings = 0;
    for (int k = 0; k < 4; k++) {
        double from = psi[at(m, x[k], y[k])] - level;
        double to = psi[at(m, x[k + 1], y[k + 1])] - level;
        if ((from < 0) == (to < 0))
            continue;
        double part = from / (from - to);
        fprintf(file, "%c%ld %ld", crossings++ % 2 ? ' ' : 'M',
                page_x((x[k] + part * (x[k + 1] - x[k])) / m->cells),
                page_y((y[k] + part * (y[k + 1] - y[k])) / m->cells));
    }
}

/* The positive levels are the two eddies in the lower corners, which turn the other way. */
static void draw_streamlines(FILE *file, const flow *flow)
{
    static const double levels[] = {-0.1,   -0.09, -0.075, -0.055, -0.035, -0.02, -0.01,
                                    -0.004, -1e-3, -1e-4,  5e-7,   3e-6,   9e-6};
    const mesh *m = &flow->mesh;
    double *psi = stream_function(flow);
    fputs("<g id='streamlines' fill='none' stroke='#dff3ff' stroke-width='1.6' opacity='.4'>\n",
          file);
    for (size_t k = 0; k < sizeof levels / sizeof *levels; k++) {
        fputs("<path d='", file);
        for (int j = 0; j < m->cells; j++)
            for (int i = 0; i < m->cells; i++)
                draw_crossing(file, m, psi, i, j, levels[k]);
        fputs("'/>\n", file);
    }
    fputs("</g>\n", file);
    free(psi);
}

/* A stroke of no length with round ends is the shortest way to write a dot. */
static void draw_tracers(FILE *file, const swarm *swarm)
{
    fputs("<g id='tracers' stroke-width='7' stroke-linecap='round'>\n", file);
    for (size_t dye = 0; dye < DYES; dye++) {
        fprintf(file, "<path stroke='%s' d='", dyes[dye]);
        for (size_t k = swarm->count * dye / DYES; k < swarm->count * (dye + 1) / DYES; k++) {
            vector position = swarm->tracers[k].position;
            fprintf(file, "M%ld %ldh0", page_x(position.x), page_y(position.y));
        }
        fputs("'/>\n", file);
    }
    fputs("</g>\n", file);
}

static void draw_labels(FILE *file, int cells, size_t tracers, double time)
{
    fprintf(file,
            "<path d='M0 0V1200H1200V0' fill='none' stroke='#56648f' stroke-width='4'/>\n"
            "<path d='M-2-7H1202M1080-52H1198m-20-12l20 12-20 12' fill='none' stroke='#e8eefc' "
            "stroke-width='5'/>\n"
            "<g font-family='Helvetica,Arial,sans-serif' font-size='28' fill='#a9b6d9'>\n"
            "<text y='-40' font-size='42' fill='#e8eefc'>Lid-driven cavity, Re = %g</text>\n"
            "<text x='1064' y='-42' text-anchor='end'>lid</text>\n"
            "<text y='1258'>%d &#215; %d cells, %zu tracers, t = %g</text>\n"
            "<text x='836' y='1258' text-anchor='end'>speed 0</text>\n"
            "<text x='1200' y='1258' text-anchor='end'>1</text>\n</g>\n",
            REYNOLDS, cells, cells, tracers, time);
    for (int shade = 0; shade < SHADES; shade++)
        fprintf(file, "<path fill='#%06x' d='M%d 1236H1170v24H%dz'/>", shade_colour(shade),
                850 + 320 * shade * shade / (SHADES * SHADES),
                850 + 320 * shade * shade / (SHADES * SHADES));
}

void picture_write(FILE *file, const flow *whole, const swarm *swarm, double time)
{
    fputs("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-60 -120 1320 1420' width='660' "
          "height='710'>\n"
          "<title>Speed, streamlines and tracers in a lid-driven cavity</title>\n"
          "<clipPath id='box'><rect width='1200' height='1200'/></clipPath>\n"
          "<filter id='soft' color-interpolation-filters='sRGB'>"
          "<feGaussianBlur stdDeviation='11'/></filter>\n"
          "<rect x='-60' y='-120' width='1320' height='1420' rx='24' fill='#070a1c'/>\n",
          file);
    draw_speed(file, whole);
    draw_streamlines(file, whole);
    draw_tracers(file, swarm);
    draw_labels(file, whole->mesh.cells, swarm->count, time);
    fputs("\n</svg>\n", file);
}
