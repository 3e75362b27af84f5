#include "plan/placement.h"

#include "device/image.h"
#include "plan/fields.h"

/* range is the allocation of the array before, which is often this one's too. */
static bool check_device_array(const px_inspection *self, const px_array *array,
                               px_device_range *range, px_cuda_context *context)
{
    const char *obstacle = px_cuda_load();
    if (obstacle)
        return px_refuse_field(self, "has PEXCH_FIELD_DEVICE, but %s", obstacle);
    const px_device_address address = (uintptr_t)array->field.data;
    const px_cuda_result result =
        address - range->start < range->bytes ? 0 : px_device_range_of(address, range);
    if (result != 0) {
        px_fail(self->request, PEXCH_ERR_DEVICE, "CUDA could not describe field %zu: %s",
                self->number, px_cuda_name(result));
        return false;
    }
    if (range->bytes == 0)
        return px_refuse_field(self,
                               "has PEXCH_FIELD_DEVICE, but is in host memory, or has been freed");
    const size_t room = (size_t)(range->start + range->bytes - address);
    if (room < array->extent)
        return px_refuse_field(
            self,
            "is too short: its device allocation ends after %zu bytes, where the plan needs %zu",
            room, array->extent);
    if (address % px_device_value_bytes(array->field.type) != 0)
        return px_refuse_field(self, "is not aligned for %s, as a GPU needs",
                               px_type_name(array->field.type));
    px_cuda_context own = px_context_for(range);
    if (!own)
        return px_refuse_field(
            self, "is in a memory pool of device %d, which is not the current one", range->device);
    if (*context && own != *context)
        return px_refuse_field(self, "is in another CUDA context than the device fields before it");
    *context = own;
    return true;
}

/* The host takes fields in turn, and a GPU all at once. Only a halo's update comes out the same. */
static bool check_written_once(const px_inspection *self, const px_array *array)
{
    const px_job *job = &self->schedule->job;
    const px_side side = self->block < self->plan->n_from_blocks ? PX_OWNER : PX_GHOST;
    const bool matters = job->has_two_lists ? side != job->from : !job->only_copies;
    for (size_t back = 1; matters && back <= self->number; back++)
        if ((array - back)->field.data == array->field.data && (array - back)->extent > 0)
            return px_refuse_field(self,
                                   "is the same device array as field %zu, and both are written",
                                   self->number - back);
    return true;
}

static bool check_host_array(const px_inspection *self, const px_array *array)
{
    px_device_range range;
    px_device_range_of((uintptr_t)array->field.data, &range);
    return range.bytes == 0 || range.is_managed ||
           px_refuse_field(self, "is in device memory, but lacks PEXCH_FIELD_DEVICE");
}

bool px_check_placement(px_run *run, pexch_plan *plan, px_schedule *schedule)
{
    const bool checks_host = run->request.engine->settings.check && px_cuda_is_in_use();
    if (!schedule->uses_device && !checks_host)
        return true;
    const size_t n_fields = schedule->n_fields;
    px_device_range range = {0};
    px_cuda_context context = NULL;
    for (size_t i = 0; i < n_fields * schedule->n_blocks; i++) {
        const px_inspection self = {&run->request, plan, schedule, i % n_fields, i / n_fields};
        const px_array *array = &schedule->arrays[i];
        bool is_right = true;
        if (array->extent > 0 && px_is_on_device(array))
            is_right = check_device_array(&self, array, &range, &context) &&
                       (schedule->is_located || check_written_once(&self, array));
        else if (array->extent > 0 && checks_host)
            is_right = check_host_array(&self, array);
        if (!is_right)
            return false;
    }
    return !context || px_device_choose(run, &plan->handle.context->devices, context);
}
