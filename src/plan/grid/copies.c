/* The moves of pexch_plan_combine on a grid, which takes one round of messages. Two blocks send
 * each other their values of all the entries that both hold. Each block is then cut into boxes
 * whose entries have the same holders.
 *
 * Why it is correct: a copy is named by its rank, its block and its periodic image, and every
 * holder combines an entry's copies from left to right in that order, so all get the same bits.
 * Within a rank only the first copy does so, while the others still have their values; they then
 * get its result. */
#include "plan/grid/halos.h"

#include <stdlib.h>
#include <string.h>

/* Every copy of an entry meets every other, so a halo over many periods would take for ever. */
enum { MOST_SHARES = 1 << 13 };

/* With PEXCH_GRID_FACES_ONLY a block holds its own entries and a slab on each side. */
enum { MOST_HELD_BOXES = 1 + 2 * PEXCH_MAX_DIMS };

/* Entries of one of this rank's blocks of which another copy exists. */
typedef struct share {
    size_t block;
    int rank; /* this and the next two name the other copy */
    size_t other_block;
    int64_t shift[PEXCH_MAX_DIMS];
    px_box box;
    px_place in_message; /* if it is another rank's */
} share;

typedef struct list {
    void *items;
    size_t count, capacity;
} list;

typedef struct survey {
    px_builder *builder;
    const px_grid_halos *halos;
    pexch_grid grid; /* with the field's ghosts */
    unsigned flags;
    list shares;
    px_moves results;   /* from first copies to the others */
    size_t *n_received; /* by neighbour */
    size_t *near,
        *near_start; /* the numbers of each block's contacts as a ghost, and where they start */
} survey;

static void *append(const survey *self, list *to, size_t size)
{
    void *items = px_setup_grow(&self->builder->setup, to->items, to->count, &to->capacity, size);
    if (!items)
        return NULL;
    to->items = items;
    return (unsigned char *)items + to->count++ * size;
}

static bool is_ok(const survey *self)
{
    return px_setup_ok(&self->builder->setup);
}

/* ---- Boxes ---- */

static px_box shifted(px_box box, const int64_t *shift, int sign)
{
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++) {
        box.start[axis] += sign * shift[axis];
        box.end[axis] += sign * shift[axis];
    }
    return box;
}

/* Cuts box down to what lies in other. Returns whether anything does. */
static bool clip(int dims, px_box *box, const px_box *other)
{
    bool has_entries = true;
    for (int axis = 0; axis < dims; axis++) {
        box->start[axis] =
            box->start[axis] > other->start[axis] ? box->start[axis] : other->start[axis];
        box->end[axis] = box->end[axis] < other->end[axis] ? box->end[axis] : other->end[axis];
        has_entries &= box->start[axis] < box->end[axis];
    }
    return has_entries;
}

static px_move move_of(int dims, const px_box *box, px_action action)
{
    px_move move = {.action = action, .dims = dims};
    for (int axis = 0; axis < dims; axis++)
        move.count[axis] = (size_t)(box->end[axis] - box->start[axis]);
    return move;
}

static size_t volume(int dims, const px_box *box)
{
    const px_move move = move_of(dims, box, PX_ASSIGN);
    return px_move_entries(&move);
}

/* The disjoint boxes of entries that a block holds. Returns their number. */
static int list_held(const survey *self, const px_box *cells, px_box *held)
{
    const px_box all = px_entries_of(&self->grid, self->flags, px_halo_of(&self->grid, cells));
    const px_box own = px_entries_of(&self->grid, self->flags, *cells);
    held[0] = self->grid.flags & PEXCH_GRID_FACES_ONLY ? own : all;
    int count = 1;
    for (int axis = 0; self->grid.flags & PEXCH_GRID_FACES_ONLY && axis < self->grid.dims;
         axis++, count += 2) {
        held[count] = held[count + 1] = own;
        held[count].start[axis] = all.start[axis];
        held[count].end[axis] = own.start[axis];
        held[count + 1].start[axis] = own.end[axis];
        held[count + 1].end[axis] = all.end[axis];
    }
    return count;
}

/* Counts through the periodic shifts that make a box meet another. */
typedef struct shifts {
    px_images images;
    int64_t image[PEXCH_MAX_DIMS], shift[PEXCH_MAX_DIMS];
    bool has_begun;
} shifts;

static bool next_shift(const pexch_grid *grid, const px_box *box, const px_box *other, shifts *at)
{
    if (at->has_begun ? !px_next_image(grid->dims, &at->images, at->image)
                      : !px_find_images(grid, box, other, &at->images))
        return false;
    if (!at->has_begun)
        memcpy(at->image, at->images.first, sizeof at->image);
    for (int axis = 0; axis < grid->dims; axis++)
        at->shift[axis] = at->image[axis] * grid->extent[axis];
    return at->has_begun = true;
}

/* ---- What two blocks share ---- */

static int compare_boxes(const void *first, const void *second)
{
    const px_box *a = first, *b = second;
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++)
        if (a->start[axis] != b->start[axis] || a->end[axis] != b->end[axis])
            return (a->start[axis] != b->start[axis] ? a->start[axis] < b->start[axis]
                                                     : a->end[axis] < b->end[axis])
                       ? -1
                       : 1;
    return 0;
}

/* Lists the parts of a box of a block's entries that are or bound owned cells: the whole if there
 * is no hole, and else a part for each owner. Any block that holds the box knows these owners. */
static void list_live_parts(const survey *self, size_t block, px_box box, list *parts)
{
    const pexch_grid *grid = &self->grid;
    px_box cells = box;
    for (int axis = 0; axis < grid->dims; axis++) {
        const bool is_staggered = px_is_staggered(self->flags, axis);
        if (!grid->periodic[axis]) {
            box.start[axis] = box.start[axis] > 0 ? box.start[axis] : 0;
            box.end[axis] = box.end[axis] < grid->extent[axis] + is_staggered
                                ? box.end[axis]
                                : grid->extent[axis] + is_staggered;
        }
        if (box.start[axis] >= box.end[axis])
            return;
        /* One cell beside each entry. */
        const bool ends_at_wall = !grid->periodic[axis] && box.end[axis] > grid->extent[axis];
        cells.end[axis] = box.end[axis] - ends_at_wall;
        cells.start[axis] = box.start[axis] - (box.start[axis] == cells.end[axis]);
    }
    size_t n_owned = 0;
    for (size_t i = self->near_start[block]; i < self->near_start[block + 1]; i++) {
        const px_box *owned = &self->halos->contacts[self->near[i]].other.box;
        const px_box entries = px_entries_of(grid, self->flags, *owned);
        for (shifts at = {0}; is_ok(self) && next_shift(grid, &entries, &box, &at);) {
            px_box common = shifted(*owned, at.shift, 1), *part = append(self, parts, sizeof *part);
            n_owned += clip(grid->dims, &common, &cells) ? volume(grid->dims, &common) : 0;
            if (part) {
                *part = shifted(entries, at.shift, 1);
                clip(grid->dims, part, &box);
            }
        }
    }
    if (parts->count > 0 && n_owned == volume(grid->dims, &cells)) {
        *(px_box *)parts->items = box;
        parts->count = 1;
    } else if (parts->count > 0) {
        qsort(parts->items, parts->count, sizeof box, compare_boxes);
    }
}

/* box is of this rank's block. shift takes the sender's entries to the receiver's. */
static void add_share(survey *self, const px_contact *contact, const px_box *box,
                      const int64_t *shift)
{
    px_builder *builder = self->builder;
    const int rank = contact->other.rank;
    px_move move = move_of(self->grid.dims, box, PX_ASSIGN);
    if (contact->side == PX_OWNER) {
        if (px_grid_locate(builder, self->flags, contact->block, box, &move.place[PX_OWNER]))
            px_build_remote(builder, rank, PX_OWNER, &move);
        return;
    }
    if (rank != self->halos->rank && px_build_neighbor(builder, rank)) {
        size_t *n_received = &self->n_received[builder->neighbor];
        px_move_pack_into(&move, PX_OWNER,
                          px_message_array(builder->plan->n_blocks, builder->neighbor),
                          *n_received);
        *n_received += px_move_entries(&move);
    }
    share *added = append(self, &self->shares, sizeof *added);
    if (added) {
        *added =
            (share){contact->block, rank, contact->other.block, {0}, *box, move.place[PX_OWNER]};
        memcpy(added->shift, shift, sizeof added->shift);
    }
}

/* Both ranks go through the sender's images, its boxes, and the receiver's, in the same order. */
static void add_contact(survey *self, const px_contact *contact)
{
    static const int64_t no_shift[PEXCH_MAX_DIMS];
    const pexch_grid *grid = &self->grid;
    px_box cells[2] = {contact->other.box, contact->other.box}, held[2][MOST_HELD_BOXES], all[2];
    cells[contact->side] = px_block_box(grid, &self->halos->blocks[contact->block]);
    int n_held = 0;
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++) {
        n_held = list_held(self, &cells[side], held[side]);
        all[side] = px_entries_of(grid, self->flags, px_halo_of(grid, &cells[side]));
    }
    const bool is_same_block =
        contact->other.rank == self->halos->rank && contact->other.block == contact->block;
    list parts = {0};
    size_t n_images = 0;
    for (shifts at = {0}; is_ok(self) && next_shift(grid, &all[PX_OWNER], &all[PX_GHOST], &at);) {
        if (++n_images > MOST_SHARES)
            px_error_set(&self->builder->setup.error, PEXCH_ERR_ARGUMENT,
                         "a block's halo meets more than %d periodic copies of another",
                         MOST_SHARES);
        for (int i = 0; i < n_held * n_held &&
                        (!is_same_block || memcmp(at.shift, no_shift, sizeof no_shift) != 0);
             i++) {
            px_box box = shifted(held[PX_OWNER][i / n_held], at.shift, 1);
            parts.count = 0;
            if (clip(grid->dims, &box, &held[PX_GHOST][i % n_held]))
                list_live_parts(self, contact->block,
                                shifted(box, at.shift, contact->side == PX_OWNER ? -1 : 0), &parts);
            for (size_t k = 0; k < parts.count && is_ok(self); k++)
                add_share(self, contact, (px_box *)parts.items + k, at.shift);
        }
    }
    free(parts.items);
}

/* ---- Combining ---- */

/* By block, and then in the order of the copies. */
static int compare_shares(const void *first, const void *second)
{
    const share *a = first, *b = second;
    if (a->block != b->block || a->rank != b->rank)
        return (a->block != b->block ? a->block < b->block : a->rank < b->rank) ? -1 : 1;
    if (a->other_block != b->other_block)
        return a->other_block < b->other_block ? -1 : 1;
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++)
        if (a->shift[axis] != b->shift[axis])
            return a->shift[axis] < b->shift[axis] ? -1 : 1;
    return 0;
}

/* Where the other copy of a part of a share lies. */
static px_place place_of(const survey *self, const share *of, const px_box *box)
{
    px_place place = of->in_message;
    const px_box theirs = shifted(*box, of->shift, -1);
    if (of->rank == self->halos->rank)
        px_grid_locate(self->builder, self->flags, of->other_block, &theirs, &place);
    for (int axis = 0; of->rank != self->halos->rank && axis < self->grid.dims; axis++)
        place.first += (size_t)(box->start[axis] - of->box.start[axis]) * place.step[axis];
    return place;
}

static void add_move(const survey *self, px_moves *moves, const px_box *box, px_action action,
                     px_place to, px_place from)
{
    px_move move = move_of(self->grid.dims, box, action);
    move.place[PX_GHOST] = to;
    move.place[PX_OWNER] = from;
    px_build_move(self->builder, moves, &move);
}

/* For a box that lies within all of the shares, which are in order and name each copy once. */
static void combine_box(survey *self, const px_box *box, const share **shares, size_t count)
{
    px_pattern *pattern = self->builder->pattern;
    px_moves *moves = &pattern->moves[PX_GHOST];
    const share own = {
        .block = shares[0]->block, .rank = self->halos->rank, .other_block = shares[0]->block};
    px_place here;
    if (!px_grid_locate(self->builder, self->flags, own.block, box, &here))
        return;
    size_t n_before = 0;
    for (; n_before < count && compare_shares(shares[n_before], &own) < 0; n_before++) {
        if (shares[n_before]->rank == own.rank) {
            add_move(self, &self->results, box, PX_ASSIGN, here,
                     place_of(self, shares[n_before], box));
            return;
        }
    }
    /* Messages are read-only, so several copies before this one are combined in the scratch array.
     * Each box has its own part of that, so that a GPU can do all at once. */
    px_move in_scratch = move_of(self->grid.dims, box, PX_ASSIGN);
    px_move_pack_into(&in_scratch, PX_OWNER, px_scratch_array(self->builder->plan->n_blocks),
                      pattern->n_scratch);
    const px_place scratch = in_scratch.place[PX_OWNER];
    for (size_t i = 0; n_before > 1 && i < n_before; i++)
        add_move(self, moves, box, i == 0 ? PX_ASSIGN : PX_COMBINE, scratch,
                 place_of(self, shares[i], box));
    if (n_before > 1)
        pattern->n_scratch += px_move_entries(&in_scratch);
    if (n_before > 0)
        add_move(self, moves, box, PX_PREPEND, here,
                 n_before > 1 ? scratch : place_of(self, shares[0], box));
    for (size_t i = n_before; i < count; i++)
        add_move(self, moves, box, PX_COMBINE, here, place_of(self, shares[i], box));
}

/* Finds where a share ends inside the box. The slowest axis comes first, which keeps rows long. */
static bool find_cut(int dims, const px_box *box, const share **shares, size_t count, px_box *low,
                     px_box *high)
{
    *low = *high = *box;
    for (int axis = dims - 1; axis >= 0; axis--) {
        for (size_t i = 0; i < 2 * count; i++) {
            const int64_t at = (i % 2 ? shares[i / 2]->box.end : shares[i / 2]->box.start)[axis];
            if (at > box->start[axis] && at < box->end[axis]) {
                low->end[axis] = high->start[axis] = at;
                return true;
            }
        }
    }
    return false;
}

/* Cuts a block into boxes, with a stack of those still to do, and combines each. */
static void combine_block(survey *self, const share *shares, size_t n_shares)
{
    const int dims = self->grid.dims;
    const px_box cells = px_block_box(&self->grid, &self->halos->blocks[shares->block]);
    const share **met =
        (const share **)px_setup_take(&self->builder->setup, n_shares, sizeof(share *));
    list stack = {0};
    px_box *top = append(self, &stack, sizeof *top);
    if (top)
        *top = px_entries_of(&self->grid, self->flags, px_halo_of(&self->grid, &cells));
    while (met && stack.count > 0 && is_ok(self)) {
        const px_box box = ((px_box *)stack.items)[--stack.count];
        size_t count = 0, n_copies = 0;
        for (size_t i = 0; i < n_shares; i++) {
            px_box common = box;
            if (clip(dims, &common, &shares[i].box))
                met[count++] = &shares[i];
        }
        px_box halves[2];
        if (find_cut(dims, &box, met, count, &halves[1], &halves[0])) {
            for (int i = 0; i < 2 && (top = append(self, &stack, sizeof *top)); i++)
                *top = halves[i];
            continue;
        }
        /* Beside a hole, a face may have come with both of the cells that it bounds. */
        for (size_t i = 0; i < count; i++)
            if (n_copies == 0 || compare_shares(met[n_copies - 1], met[i]) != 0)
                met[n_copies++] = met[i];
        if (n_copies > 0)
            combine_box(self, &box, met, n_copies);
    }
    free(stack.items);
    free((void *)met);
}

static void combine_blocks(survey *self)
{
    share *shares = self->shares.items;
    if (shares)
        qsort(shares, self->shares.count, sizeof *shares, compare_shares);
    for (size_t start = 0, end = 0; shares && start < self->shares.count && is_ok(self);
         start = end) {
        while (end < self->shares.count && shares[end].block == shares[start].block)
            end++;
        if (end - start > MOST_SHARES)
            px_error_set(&self->builder->setup.error, PEXCH_ERR_ARGUMENT,
                         "block %zu shares more than %d boxes with others", shares[start].block,
                         MOST_SHARES);
        combine_block(self, shares + start, end - start);
    }
    for (size_t i = 0; i < self->results.count; i++)
        px_build_move(self->builder, &self->builder->pattern->moves[PX_GHOST],
                      &self->results.list[i]);
}

static void index_contacts(survey *self)
{
    const px_grid_halos *halos = self->halos;
    const size_t n_blocks = self->builder->plan->n_blocks;
    self->near = px_setup_take(&self->builder->setup, halos->n_contacts, sizeof(size_t));
    size_t *start = self->near_start =
        px_setup_take(&self->builder->setup, n_blocks + 1, sizeof(size_t));
    if (!start)
        return;
    memset(start, 0, (n_blocks + 1) * sizeof *start);
    for (size_t i = 0; i < halos->n_contacts; i++)
        start[halos->contacts[i].block] += halos->contacts[i].side == PX_GHOST;
    for (size_t block = 0; block < n_blocks; block++)
        start[block + 1] += start[block];
    for (size_t i = 0; i < halos->n_contacts; i++)
        if (halos->contacts[i].side == PX_GHOST)
            self->near[--start[halos->contacts[i].block]] = i;
}

void px_grid_add_copies(px_builder *builder, unsigned flags)
{
    const px_grid_halos *halos = builder->plan->halos;
    const size_t n_neighbors = builder->plan->neighborhood.n_neighbors;
    survey self = {.builder = builder,
                   .halos = halos,
                   .grid = px_grid_for_field(halos, flags),
                   .flags = flags};
    px_grid_cover_blocks(builder, flags);
    index_contacts(&self);
    if ((self.n_received = px_setup_take(&builder->setup, n_neighbors, sizeof(size_t))))
        memset(self.n_received, 0, n_neighbors * sizeof(size_t));
    for (size_t i = 0; self.n_received && i < halos->n_contacts && is_ok(&self); i++)
        add_contact(&self, &halos->contacts[i]);
    combine_blocks(&self);
    px_build_twins(builder, PX_OWNER);
    px_build_portions(builder);
    /* Only a rank's first copy of an entry reads the messages, so moves may leave parts out. */
    for (size_t i = 0; self.n_received && i < n_neighbors && is_ok(&self); i++)
        builder->pattern->portions[i][PX_GHOST].entries = self.n_received[i];
    free(self.shares.items);
    free(self.results.list);
    free(self.n_received);
    free(self.near);
    free(self.near_start);
}
