/* A plan that needs no model: each rank's ghosts are the owned entries of the next rank. */
#ifndef TEST_DEVICE_RING_H
#define TEST_DEVICE_RING_H

#include "gpu.h"

pexch_plan *ring_plan(pexch_context *context, size_t count);

/* count owned doubles and as many ghosts. */
pexch_field ring_field(gpu_place place, size_t count);
void ring_field_free(pexch_field field);

/* The owned entries of a round, followed by ghosts of -1. For free(). */
double *ring_values(size_t count, int round);

void ring_fill(pexch_field field, int round);

/* How many ghosts differ from the round's, as read without waiting for any work. */
size_t ring_count_wrong(pexch_field field, int round);

/* Fills, updates and checks, on a plan without a stream. */
void ring_round(pexch_plan *plan, pexch_field field, int round);

#endif
