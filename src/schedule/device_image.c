#include "schedule/device_image.h"

#include "device/image.h"

#include <stdlib.h>

/* Points arrays, which were at the part before this one, at this part's share of each. */
static void move_to_part(const px_schedule *schedule, const px_part *part, px_side side,
                         px_task_array *arrays, size_t *scratch_ends)
{
    const px_program *program = part->program;
    for (size_t block = 0; block < schedule->n_blocks; block++) {
        const size_t index = block * schedule->n_fields + part->field;
        arrays[block] = (px_task_array){index, 0, schedule->arrays[index].plane_step};
    }
    px_task_array *scratch = &arrays[px_scratch_array(schedule->job.n_blocks)];
    const size_t kind =
        px_stays_on_device(part) ? PX_ADDRESS_DEVICE_SCRATCH : PX_ADDRESS_HOST_SCRATCH;
    *scratch = (px_task_array){px_address_index(schedule, kind), scratch_ends[kind],
                               program->n_scratch * program->entry_bytes};
    scratch_ends[kind] += part->n_planes * scratch->plane_step;
    for (size_t i = 0; i < schedule->job.n_neighbors; i++) {
        px_task_array *message = &arrays[px_message_array(schedule->job.n_blocks, i)];
        *message = (px_task_array){
            px_address_index(schedule, PX_ADDRESS_FIRST_MESSAGE + i),
            part == schedule->parts ? 0 : message->offset + part[-1].n_planes * message->plane_step,
            program->first->pattern->portions[i][side].entries * program->entry_bytes};
    }
}

/* Fields of one shape share their indices and chains. */
static void add_program(px_image *image, const px_schedule *schedule, const px_program *program,
                        px_step step, px_task_array *arrays, bool may_tile)
{
    size_t scratch_ends[PX_ADDRESS_FIRST_MESSAGE] = {0};
    const size_t n_arrays = px_message_array(schedule->job.n_blocks, schedule->job.n_neighbors);
    bool is_translated = false;
    for (const px_part *part = schedule->parts; part < schedule->parts + schedule->n_fields;
         part++) {
        move_to_part(schedule, part, px_side_of(schedule, px_direction_of(step)), arrays,
                     scratch_ends);
        if (part->program != program || !part->is_on_device[step])
            continue;
        if (!is_translated)
            px_image_translate(image, program->copies[step], program->entry_bytes,
                               program->is_independent[step], may_tile);
        is_translated = true;
        px_image_add_field(image, arrays, n_arrays, part->n_planes);
    }
}

bool px_schedule_upload(pexch_request *request, px_schedule *schedule, const px_gpu *gpu,
                        bool are_messages_on_device)
{
    px_schedule_drop_image(schedule);
    const size_t n_arrays = px_message_array(schedule->job.n_blocks, schedule->job.n_neighbors);
    px_task_array *arrays = calloc(n_arrays, sizeof *arrays);
    px_image image = {.lacks_memory = !arrays};
    for (px_step step = PX_PACKING; arrays && step < PX_STEP_COUNT; step++) {
        for (const px_program *program = schedule->programs; program; program = program->next)
            add_program(&image, schedule, program, step, arrays,
                        step == PX_COPYING_LOCALLY || are_messages_on_device);
        schedule->launches[step] = px_image_end_launch(&image);
    }
    if (image.lacks_memory)
        px_fail(request, PEXCH_ERR_MEMORY, "no memory to list the moves of device fields");
    else if ((schedule->image = px_gpu_upload(request, gpu, image.bytes.data, image.bytes.size)))
        schedule->gpu = gpu;
    px_image_free(&image);
    free(arrays);
    return schedule->gpu != NULL;
}
