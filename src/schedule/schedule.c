/* A schedule's life, and the choice of its routes. */
#include "schedule/schedule.h"

#include "message/chunks.h"
#include "schedule/programs.h"

#include <stdlib.h>

enum {
    /* Shorter messages are copied, which costs little, and keeps the routes as they are when the
     * fields' data moves. */
    LEAST_IN_PLACE = 512,
    SMALLEST_PIECE = 8 * 1024,
    LARGEST_PIECE = 256 * 1024,
    /* Where the arrays overlap, all that arrives must be kept, so what leaves goes in pieces. */
    PIECE_FROM_OVERLAP = 128 * 1024
};

px_schedule *px_schedule_new(const px_job *job, size_t n_fields, size_t n_blocks)
{
    size_t bytes;
    if (__builtin_mul_overflow(n_fields, n_blocks * sizeof(px_array), &bytes) ||
        bytes > PTRDIFF_MAX / 2)
        return NULL;
    px_schedule *schedule = calloc(1, sizeof *schedule + bytes);
    if (schedule) {
        schedule->job = *job;
        schedule->n_fields = n_fields;
        schedule->n_blocks = n_blocks;
        schedule->epoch = schedule->steady_in = PX_NEVER;
    }
    return schedule;
}

void px_schedule_drop_staging(px_schedule *schedule, px_engine *engine)
{
    px_buffer_release(engine, schedule->staging);
    schedule->staging = NULL;
    schedule->is_located = false;
    schedule->steady_in = PX_NEVER;
}

void px_schedule_drop_image(px_schedule *schedule)
{
    if (schedule->gpu)
        px_gpu_free(schedule->gpu, schedule->image);
    schedule->gpu = NULL;
}

void px_schedule_free(px_schedule *schedule, px_engine *engine)
{
    px_schedule_drop_image(schedule);
    px_schedule_drop_staging(schedule, engine);
    for (px_program *program = schedule->programs, *next; program; program = next) {
        next = program->next;
        free(program);
    }
    free(schedule->parts);
    free(schedule->routes);
    free(schedule->handles);
    free((void *)schedule->tables[0]);
    free(schedule);
}

static bool is_flipped(const px_array *array, int list)
{
    return array->field.flags & PEXCH_FIELD_ORIENTED && array->pattern->flips[list].count > 0;
}

/* Whether the leg's bytes lie in the field as they do in the message; and if so, where. */
static bool find_in_field(const px_schedule *schedule, const px_portion *portion, px_side side,
                          px_leg *leg)
{
    const px_program *program = schedule->programs;
    if (schedule->n_fields != 1 || schedule->parts->n_planes != 1 || portion->n_moves != 1)
        return false;
    const px_move *move = &program->first->pattern->moves[side].list[portion->first_move];
    const px_place *place = &move->place[side];
    leg->block = schedule->job.has_one_array ? 0 : place->array;
    leg->offset = place->first * program->entry_bytes;
    return place->array < schedule->job.n_blocks && move->dims == 1 && !place->indices &&
           schedule->arrays[leg->block].entry_step == program->entry_bytes;
}

static px_leg make_leg(const px_schedule *schedule, const px_neighbor *neighbor,
                       px_direction direction)
{
    const px_job *job = &schedule->job;
    const px_side side = px_side_of(schedule, direction);
    const bool is_unhindered = direction == PX_OUT ? job->only_copies : schedule->writes_early;
    px_leg leg = {.is_cuttable = is_unhindered};
    const px_portion *portion = NULL;
    /* A send from the field cannot be left behind, as a started run's may have to be. */
    bool is_plain =
        direction == PX_OUT ? !schedule->overlaps && !job->is_started : schedule->writes_early;
    for (const px_part *part = schedule->parts; part < schedule->parts + schedule->n_fields;
         part++) {
        const px_array *array = part->program->first;
        portion = px_portion_of(schedule, array->pattern, neighbor, direction);
        leg.bytes += portion->entries * part->n_planes * part->program->entry_bytes;
        /* The faces of a block are quicker in one pass, and threads need whole messages. */
        leg.is_cuttable &= job->is_redistribution || (portion->n_moves <= 1 && job->n_threads <= 1);
        if (direction == PX_OUT && is_flipped(array, (int)side))
            leg.is_cuttable = is_plain = false;
    }
    leg.is_in_place = is_plain && portion && leg.bytes >= LEAST_IN_PLACE &&
                      find_in_field(schedule, portion, side, &leg);
    return schedule->uses_device ? (px_leg){.bytes = leg.bytes} : leg;
}

/* Each rank has two pieces under way to and from each neighbour. */
static size_t choose_piece_bytes(const px_schedule *schedule, const px_engine *engine)
{
    const px_job *job = &schedule->job;
    size_t entry_bytes = 0;
    for (size_t i = 0; i < schedule->n_fields; i++)
        entry_bytes += schedule->parts[i].n_planes * schedule->parts[i].program->entry_bytes;
    const size_t window = engine->settings.max_in_flight / 2;
    if (entry_bytes == 0 || job->most_entries <= window / entry_bytes)
        return job->is_redistribution && schedule->overlaps ? PIECE_FROM_OVERLAP : 0;
    const size_t bytes = window / 2 / job->most_neighbors;
    return bytes < SMALLEST_PIECE ? SMALLEST_PIECE : bytes < LARGEST_PIECE ? bytes : LARGEST_PIECE;
}

static void make_routes(px_schedule *schedule, const px_neighborhood *neighborhood,
                        const px_engine *engine)
{
    const px_job *job = &schedule->job;
    schedule->piece_bytes = choose_piece_bytes(schedule, engine);
    for (size_t i = 0; i < job->n_neighbors; i++) {
        px_neighbor *neighbor = &neighborhood->neighbors[i];
        if (neighbor->is_distant && !job->is_with_all)
            continue;
        px_route_to *route = &schedule->routes[schedule->n_routes++];
        *route = (px_route_to){
            .neighbor = neighbor,
            .legs = {make_leg(schedule, neighbor, PX_IN), make_leg(schedule, neighbor, PX_OUT)}};
        if (route->legs[PX_OUT].is_cuttable &&
            route->legs[PX_OUT].bytes > 2 * schedule->piece_bytes)
            schedule->layout.piece_bytes = route->piece_bytes = (uint32_t)schedule->piece_bytes;
        route->is_dependent = route->legs[PX_IN].bytes > 0 ||
                              px_portion_of(schedule, job->plain, neighbor, PX_IN)->entries > 0;
    }
}

/* Folds within the rank can hide the wait for the messages, but a failed run must undo them. A copy
 * of the fields for that is worth it while it stays in the first cache. */
static size_t size_backup(const px_schedule *schedule)
{
    enum { LARGEST_BACKUP = 16 * 1024 };
    const px_job *job = &schedule->job;
    size_t bytes = 0;
    for (size_t i = 0; i < schedule->n_fields * schedule->n_blocks && bytes <= LARGEST_BACKUP; i++)
        bytes += schedule->arrays[i].field.stride > schedule->arrays[i].field.components
                     ? LARGEST_BACKUP + 1
                     : schedule->arrays[i].extent;
    const bool folds = schedule->copies_locally && !job->only_copies && !job->accumulates &&
                       !schedule->uses_device;
    return folds && !job->is_started && schedule->n_routes > 0 && bytes <= LARGEST_BACKUP ? bytes
                                                                                          : 0;
}

bool px_schedule_compile(px_schedule *schedule, const px_neighborhood *neighborhood,
                         const px_engine *engine)
{
    const px_job *job = &schedule->job;
    for (size_t i = 0; i < schedule->n_fields * schedule->n_blocks; i++) {
        const px_array *array = &schedule->arrays[i];
        *(px_is_on_device(array) ? &schedule->uses_device : &schedule->uses_host) |=
            array->extent > 0;
        /* Between host and device, local copies go the way of a message. */
        schedule->stages_local |=
            px_is_on_device(array) != px_is_on_device(&schedule->arrays[i % schedule->n_fields]);
    }
    schedule->writes_early = job->only_copies && !schedule->overlaps;
    for (const px_array *array = schedule->arrays; array < schedule->arrays + schedule->n_fields;
         array++) {
        schedule->stages_local |= schedule->overlaps || is_flipped(array, PX_LOCAL);
        schedule->writes_early &=
            !array->pattern->repeats[px_opposite(job->from)] && !array->pattern->is_one_sided;
    }
    const size_t n_arrays = px_message_array(job->n_blocks, neighborhood->n_neighbors);
    schedule->tables[0] = (unsigned char **)calloc(3 * n_arrays, sizeof(unsigned char *));
    schedule->routes = calloc(job->n_neighbors + 1, sizeof *schedule->routes);
    schedule->handles = calloc(2 * job->n_neighbors + 1, sizeof(MPI_Request));
    if (!schedule->tables[0] || !schedule->routes || !schedule->handles ||
        !px_schedule_compile_programs(schedule))
        return false;
    for (size_t i = 0; i < 2 * job->n_neighbors; i++)
        schedule->handles[i] = MPI_REQUEST_NULL;
    schedule->tables[1] = schedule->tables[0] + n_arrays;
    schedule->tables[2] = schedule->tables[1] + n_arrays;
    make_routes(schedule, neighborhood, engine);
    schedule->backup_bytes = size_backup(schedule);
    return true;
}

static bool is_direct(const px_schedule *schedule, const px_route_to *route,
                      const px_engine *engine)
{
    bool direct = schedule->is_described && !schedule->uses_device && !route->neighbor->mailbox &&
                  route->piece_bytes == 0 && route->known && route->known->layout.piece_bytes == 0;
    for (const px_leg *leg = route->legs; leg < route->legs + 2; leg++)
        direct &= px_chunk_bytes(engine, 1, leg->bytes) == leg->bytes;
    return direct;
}

static void set_turn(const px_schedule *schedule, px_route_to *route, const px_engine *engine)
{
    const int rank = route->neighbor->rank;
    route->turn[0] = !is_direct(schedule, route, engine);
    /* In a redistribution each rank starts with the next, or all would send to one at a time. */
    route->turn[1] = schedule->job.is_redistribution                ? rank < engine->rank
                     : engine->settings.send_order == PX_ORDER_SIZE ? route->legs[PX_OUT].bytes
                                                                    : 0;
    route->turn[2] = (size_t)rank;
}

static size_t whole_lines(size_t bytes)
{
    return (bytes + PX_CACHE_LINE_BYTES - 1) / PX_CACHE_LINE_BYTES * PX_CACHE_LINE_BYTES;
}

static int compare_turns(const void *first, const void *second)
{
    const size_t *a = ((const px_route_to *)first)->turn, *b = ((const px_route_to *)second)->turn;
    const int level = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[level] > b[level]) - (a[level] < b[level]);
}

static size_t count_copies(const px_schedule *schedule, px_direction direction)
{
    const px_step step = direction == PX_OUT ? PX_PACKING : PX_UNPACKING;
    size_t count = 0;
    for (const px_program *program = schedule->programs; program; program = program->next)
        count += (size_t)(program->copies[step].end - program->copies[step].first);
    return count;
}

void px_schedule_route(px_schedule *schedule, const px_neighborhood *neighborhood,
                       px_engine *engine)
{
    px_route_to *const routes = schedule->routes, *const end = routes + schedule->n_routes;
    schedule->epoch = neighborhood->epoch;
    /* Under PEXCH_CHECK every message has a notice, for its checksum. */
    schedule->is_described =
        px_layout_number(neighborhood, &schedule->layout) && !engine->settings.check;
    for (px_route_to *route = routes; route < end; route++) {
        const px_known_layout *known = px_layout_find(route->neighbor, schedule->layout.signature);
        const bool is_expected = known && known->layout.bytes == route->legs[PX_IN].bytes;
        route->known = is_expected && !engine->settings.check ? known : NULL;
        set_turn(schedule, route, engine);
    }
    qsort(routes, schedule->n_routes, sizeof *routes, compare_turns);
    schedule->n_direct = schedule->direct_bytes = 0;
    schedule->staging_bytes =
        schedule->uses_device ? 0 : whole_lines(schedule->scratch_bytes) + schedule->backup_bytes;
    for (px_route_to *route = routes; route < end && is_direct(schedule, route, engine); route++) {
        const int numbers[] = {route->known->layout.number, schedule->layout.number};
        for (px_direction direction = PX_IN; direction <= PX_OUT; direction++) {
            px_leg *leg = &route->legs[direction];
            leg->tag = neighborhood->first_tag + 2 * (PX_TAG_FIRST_NUMBER + numbers[direction]);
            schedule->staging_bytes += leg->is_in_place ? 0 : whole_lines(leg->bytes);
        }
        schedule->n_direct++;
        schedule->direct_bytes += route->legs[PX_OUT].bytes;
    }
    for (px_direction direction = PX_IN; direction <= PX_OUT; direction++) {
        /* A message that moves in place spares exactly one copy. */
        size_t n_in_place = 0;
        for (const px_route_to *route = routes; route < end; route++)
            n_in_place += route->legs[direction].is_in_place;
        schedule->needs_copies[direction] = count_copies(schedule, direction) > n_in_place;
        schedule->copies_each[direction] =
            schedule->is_simple && routes + schedule->n_direct == end && n_in_place == 0 &&
            !schedule->arrays->pattern->is_reordered[px_side_of(schedule, direction)];
    }
    px_schedule_drop_staging(schedule, engine);
}

bool px_schedule_locate(px_schedule *schedule, px_engine *engine)
{
    if (schedule->staging_bytes > 0 && !schedule->staging &&
        !(schedule->staging = px_buffer_new_private(engine, schedule->staging_bytes)))
        return false;
    unsigned char *staging = schedule->staging ? schedule->staging->data : NULL;
    size_t used = whole_lines(schedule->scratch_bytes);
    for (px_direction direction = PX_IN; direction <= PX_OUT; direction++) {
        unsigned char **table = schedule->tables[direction];
        for (size_t block = 0; schedule->is_simple && block < schedule->n_blocks; block++)
            table[block] = schedule->arrays[block].field.data;
        table[px_scratch_array(schedule->job.n_blocks)] = staging;
        for (px_route_to *route = schedule->routes; route < schedule->routes + schedule->n_direct;
             route++) {
            px_leg *leg = &route->legs[direction];
            const bool is_staged = !leg->is_in_place && leg->bytes > 0;
            table[route->neighbor->array] = is_staged ? staging + used : NULL;
            leg->data =
                leg->is_in_place ? px_leg_in_field(schedule, leg) : table[route->neighbor->array];
            used += is_staged ? whole_lines(leg->bytes) : 0;
        }
    }
    return schedule->is_located = true;
}
