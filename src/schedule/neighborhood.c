#include "schedule/neighborhood.h"

#include "base/table.h"

#include <stdlib.h>

/* The tags below the first are the message layer's. */
enum { FIRST_TAG = 256, LEAST_TAG_UB = 32767 };

/* Some MPIs keep the attribute on the world alone, which a session does not have. */
static int last_tag(px_engine *engine)
{
    int *tag = NULL, is_there = 0, has_world = 0;
    PX_MPI(engine, MPI_Comm_get_attr, engine->comm, MPI_TAG_UB, (void *)&tag, &is_there);
    if (!is_there && PX_MPI(engine, MPI_Initialized, &has_world) && has_world)
        PX_MPI(engine, MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, (void *)&tag, &is_there);
    return is_there ? *tag : LEAST_TAG_UB;
}

/* Where tags are few, a plan takes half as many, so that a thousand can live. */
static int tags_of_plan(int last)
{
    const int all = 2 * (PX_TAG_FIRST_NUMBER + PX_MOST_NUMBERS);
    return last / 2 > LEAST_TAG_UB ? all : all / 2;
}

int px_most_plans(px_engine *engine)
{
    const int last = last_tag(engine);
    return (last - FIRST_TAG + 1) / tags_of_plan(last);
}

void px_neighborhood_take_tags(px_neighborhood *neighborhood, px_engine *engine, int plan_number)
{
    const int n_tags = tags_of_plan(last_tag(engine));
    neighborhood->first_tag = FIRST_TAG + plan_number * n_tags;
    neighborhood->n_numbers = n_tags / 2 - PX_TAG_FIRST_NUMBER;
}

void px_neighborhood_clear(px_neighborhood *neighborhood)
{
    for (size_t i = 0; i < neighborhood->n_neighbors; i++) {
        const px_neighbor *neighbor = &neighborhood->neighbors[i];
        if (neighbor->mailbox)
            px_mailbox_release(neighbor->mailbox);
        for (px_known_layout *known = neighbor->layouts, *next; known; known = next) {
            next = known->next;
            px_pool_give(known);
        }
    }
    free(neighborhood->neighbors);
}

bool px_layout_number(const px_neighborhood *neighborhood, px_layout *layout)
{
    const uint64_t n_numbers = (uint64_t)neighborhood->n_numbers;
    for (uint64_t i = 0; i < n_numbers && i < neighborhood->n_numbered; i++) {
        const px_layout *known = &neighborhood->numbered[i];
        if (known->signature == layout->signature) {
            layout->number = known->number;
            return known->piece_bytes == layout->piece_bytes;
        }
    }
    /* The oldest number gets a new meaning. */
    layout->number = (int16_t)(n_numbers ? neighborhood->n_numbered % n_numbers : 0);
    return false;
}

void px_layout_record(px_neighborhood *neighborhood, const px_layout *layout)
{
    px_layout *known = &neighborhood->numbered[layout->number];
    neighborhood->n_numbered += known->signature != layout->signature;
    neighborhood->epoch++;
    *known = *layout;
}

const px_known_layout *px_layout_find(const px_neighbor *neighbor, uint64_t signature)
{
    const px_known_layout *known = NULL;
    LL_SEARCH_SCALAR(neighbor->layouts, known, layout.signature, signature);
    return known;
}

void px_layout_learn(px_neighborhood *neighborhood, px_engine *engine, px_neighbor *neighbor,
                     const px_layout *layout, const char *text)
{
    for (px_known_layout **at = &neighbor->layouts, *old; (old = *at);) {
        if (old->layout.number == layout->number || old->layout.signature == layout->signature) {
            *at = old->next;
            px_pool_give(old);
        } else {
            at = &old->next;
        }
    }
    neighborhood->epoch++;
    px_known_layout *known = px_engine_take(engine, sizeof *known);
    if (known) {
        known->layout = *layout;
        memcpy(known->text, text, strlen(text) + 1);
        LL_PREPEND(neighbor->layouts, known);
    }
}
