/* The copies of a schedule: how they follow from the pattern's moves, and how they run. */
#include "schedule/programs.h"

#include <stdlib.h>

static size_t count_planes(const pexch_field *field)
{
    return field->flags & PEXCH_FIELD_PLANAR ? field->components : 1;
}

static size_t entry_bytes_of(const pexch_field *field)
{
    return px_type_size(field->type) * (field->components / count_planes(field));
}

void px_schedule_bind(const px_schedule *schedule, size_t field, px_move move, px_copy *copy)
{
    const px_job *job = &schedule->job;
    const pexch_field *kind = &schedule->arrays[field].field;
    const size_t bytes = entry_bytes_of(kind);
    px_binding binding = {job->from, kind->type, job->op, bytes, {bytes, bytes}};
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++) {
        size_t *array = &move.place[side].array;
        if (*array >= job->n_blocks)
            continue;
        *array = job->has_one_array ? 0 : *array;
        binding.entry_steps[side] =
            schedule->arrays[*array * schedule->n_fields + field].entry_step;
    }
    px_copy_bind(copy, &move, &binding);
}

/* scratch_side is the side whose places are to be in the scratch array instead, or PX_LOCAL. */
static void add_copies(const px_schedule *schedule, size_t field, const px_moves *moves,
                       int scratch_side, bool arrives, px_copies *copies)
{
    for (size_t i = 0, first = 0; i < moves->count; i++) {
        px_move move = moves->list[i];
        if (scratch_side != PX_LOCAL)
            px_move_pack_into(&move, (px_side)scratch_side,
                              px_scratch_array(schedule->job.n_blocks), first);
        if (arrives && schedule->job.accumulates)
            move.action = PX_COMBINE;
        first += px_move_entries(&move);
        px_schedule_bind(schedule, field, move, copies->end++);
    }
}

static int count_threads(const px_schedule *schedule, size_t bytes)
{
    /* Below this a thread's share does not repay waking it. */
    enum { BYTES_PER_THREAD = 128 * 1024 };
    const size_t useful = bytes / BYTES_PER_THREAD;
    return useful < (size_t)schedule->job.n_threads ? (int)useful : schedule->job.n_threads;
}

static void compile_step(const px_schedule *schedule, size_t field, px_program *program,
                         px_step step, px_copy *room)
{
    const px_pattern *pattern = program->first->pattern;
    const px_moves *local = &pattern->moves[PX_LOCAL];
    const px_side from = schedule->job.from, to = px_opposite(from);
    const bool flips = step == PX_PACKING && program->first->field.flags & PEXCH_FIELD_ORIENTED;
    const px_moves *moves =
        step == PX_COPYING_LOCALLY ? local : &pattern->moves[step == PX_PACKING ? from : to];
    px_copies *copies = &program->copies[step];
    *copies = (px_copies){room, room};
    if (schedule->stages_local && step != PX_COPYING_LOCALLY)
        add_copies(schedule, field, local, (int)(step == PX_PACKING ? to : from),
                   step != PX_PACKING, copies);
    if (!schedule->stages_local || step != PX_COPYING_LOCALLY)
        add_copies(schedule, field, moves, PX_LOCAL, step != PX_PACKING, copies);
    if (flips) {
        add_copies(schedule, field, &pattern->flips[from], PX_LOCAL, false, copies);
        add_copies(schedule, field, &pattern->flips[PX_LOCAL], PX_LOCAL, false, copies);
    }
    bool is_unordered = step == PX_PACKING ? pattern->is_reordered[from] || pattern->n_scratch == 0
                                           : schedule->job.only_copies && !pattern->repeats[to];
    bool only_folds = step == PX_COPYING_LOCALLY;
    for (const px_copy *copy = copies->first; copy != copies->end; copy++) {
        is_unordered &= copy->action == PX_ASSIGN;
        only_folds &= copy->action == PX_FOLD;
    }
    program->is_independent[step] =
        is_unordered || only_folds ||
        (step != PX_PACKING && schedule->job.is_redistribution && !pattern->repeats[to]);
    if (pattern->is_reordered[moves - pattern->moves])
        px_copies_pair(*copies, step != PX_PACKING && pattern->repeats[to]);
    const size_t entries = moves->entries + (schedule->stages_local ? local->entries : 0);
    program->n_threads[step] =
        is_unordered ? count_threads(schedule, entries * program->entry_bytes) : 1;
}

static px_program *compile(px_schedule *schedule, size_t field)
{
    const px_array *array = &schedule->arrays[field];
    const px_pattern *pattern = array->pattern;
    size_t count = pattern->moves[PX_LOCAL].count * schedule->stages_local;
    for (int i = 0; i < PX_MOVE_LISTS; i++)
        count += pattern->moves[i].count + pattern->flips[i].count;
    px_program *program = malloc(sizeof *program + count * sizeof(px_copy));
    if (!program)
        return NULL;
    *program = (px_program){.first = array,
                            .entry_bytes = entry_bytes_of(&array->field),
                            .n_scratch = schedule->stages_local ? pattern->moves[PX_LOCAL].entries
                                                                : pattern->n_scratch,
                            .next = schedule->programs};
    px_copy *room = (px_copy *)(program + 1);
    for (px_step step = PX_PACKING; step < PX_STEP_COUNT; room = program->copies[step++].end)
        compile_step(schedule, field, program, step, room);
    return schedule->programs = program;
}

static bool is_alike(const px_schedule *schedule, const px_array *array, const px_array *other)
{
    bool alike = array->field.type == other->field.type &&
                 array->field.flags == other->field.flags &&
                 entry_bytes_of(&array->field) == entry_bytes_of(&other->field);
    for (size_t i = 0; alike && i < schedule->n_blocks * schedule->n_fields;
         i += schedule->n_fields)
        alike = array[i].entry_step == other[i].entry_step;
    return alike;
}

static bool add_part(px_schedule *schedule, size_t field, px_part *part)
{
    const px_array *array = &schedule->arrays[field];
    const px_program *program = schedule->programs;
    while (program && !is_alike(schedule, array, program->first))
        program = program->next;
    if (!program && !(program = compile(schedule, field)))
        return false;
    *part = (px_part){field, count_planes(&array->field), program, {false}};
    /* Only the two sides of a redistribution may differ, and the owners' blocks come first. */
    const px_array *sides[] = {array, array + (schedule->n_blocks - 1) * schedule->n_fields};
    for (px_step step = PX_PACKING; schedule->uses_device && step < PX_STEP_COUNT; step++)
        part->is_on_device[step] =
            px_is_on_device(sides[px_side_of(schedule, px_direction_of(step))]);
    const size_t bytes = part->n_planes * program->entry_bytes;
    schedule->copies_locally |= array->pattern->moves[PX_LOCAL].count > 0;
    *(px_stays_on_device(part) ? &schedule->device_scratch_bytes : &schedule->scratch_bytes) +=
        program->n_scratch * bytes;
    if (schedule->job.only_copies || schedule->job.accumulates)
        schedule->local_bytes += array->pattern->moves[PX_LOCAL].entries * bytes;
    return true;
}

bool px_schedule_compile_programs(px_schedule *schedule)
{
    px_part *part = schedule->parts = malloc(schedule->n_fields * sizeof *part + 1);
    for (size_t size = alignof(max_align_t); part && size > 0; size /= 2)
        for (size_t field = 0; field < schedule->n_fields; field++) {
            const size_t value_bytes = px_type_size(schedule->arrays[field].field.type);
            if ((value_bytes & -value_bytes) == size && !add_part(schedule, field, part++))
                return false;
        }
    schedule->is_simple =
        part && schedule->n_fields == 1 && schedule->parts->n_planes == 1 && !schedule->uses_device;
    for (px_step step = PX_PACKING; schedule->is_simple && step < PX_STEP_COUNT; step++)
        schedule->is_simple = schedule->programs->n_threads[step] <= 1;
    return part != NULL;
}

/* Advances the pointers of the scratch array and the messages past one plane. */
static void pass_plane(const px_schedule *schedule, const px_part *part, px_side side,
                       unsigned char **scratch)
{
    const px_program *program = part->program;
    px_portion(*portions)[2] = program->first->pattern->portions;
    if (*scratch && !px_stays_on_device(part))
        *scratch += program->n_scratch * program->entry_bytes;
    unsigned char **messages = scratch + 1;
    for (size_t i = 0; i < schedule->job.n_neighbors; i++)
        if (messages[i])
            messages[i] += portions[i][side].entries * program->entry_bytes;
}

static void copy_plane(const px_schedule *schedule, const px_part *part, size_t plane, px_step step,
                       unsigned char **table)
{
    const px_program *program = part->program;
    const px_array *array = &schedule->arrays[part->field];
    for (size_t block = 0; block < schedule->n_blocks; block++, array += schedule->n_fields)
        table[block] =
            array->extent ? (unsigned char *)array->field.data + plane * array->plane_step : NULL;
    if (PX_LIKELY(program->n_threads[step] <= 1))
        px_copies_run(program->copies[step], table);
    else
        px_copies_run_threaded(program->copies[step], table, program->n_threads[step]);
}

void px_schedule_copy_parts(const px_schedule *schedule, px_step step)
{
    const px_direction direction = px_direction_of(step);
    const size_t scratch = px_scratch_array(schedule->job.n_blocks);
    unsigned char **table = schedule->tables[2];
    for (size_t i = scratch; i <= scratch + schedule->job.n_neighbors; i++)
        table[i] = schedule->tables[direction][i];
    for (const px_part *part = schedule->parts; part < schedule->parts + schedule->n_fields;
         part++) {
        for (size_t plane = 0; plane < part->n_planes; plane++) {
            if (!part->is_on_device[step])
                copy_plane(schedule, part, plane, step, table);
            if (step != PX_COPYING_LOCALLY)
                pass_plane(schedule, part, px_side_of(schedule, direction), table + scratch);
        }
    }
}
