#include "plan/fields.h"

#include "base/text.h"
#include "plan/grid/halos.h"

enum { MOST_PLANES = 1 << 20 };

bool px_refuse_field(const px_inspection *self, const char *format, ...)
{
    char cause[PX_SENTENCE_BYTES], block[40] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    if (self->schedule->n_blocks > 1)
        snprintf(block, sizeof block, " of block %zu", self->block);
    px_fail(self->request, PEXCH_ERR_ARGUMENT, "field %zu%s %s", self->number, block, cause);
    return false;
}

static bool check_kind(const px_inspection *self, const pexch_field *field)
{
    const px_job *job = &self->schedule->job;
    if (!field->type)
        return px_refuse_field(self, "has no type: set it, as to PEXCH_DOUBLE");
    if (!px_type_valid(field->type))
        return px_refuse_field(self, "has the unknown type %d", (int)field->type);
    if (field->flags &
        ~(PEXCH_FIELD_ORIENTED | PEXCH_FIELD_PLANAR | PEXCH_FIELD_DEVICE | PX_HALO_FLAGS))
        return px_refuse_field(self, "has the unknown flags 0x%x", field->flags);
    if (!job->only_copies && !px_operator_of(field->type, job->op))
        return px_refuse_field(self, "is of %s, which cannot be accumulated with %s",
                               px_type_name(field->type), px_op_name(job->op));
    if (field->flags & PEXCH_FIELD_ORIENTED && self->plan->purpose == PX_SHARED_IDS)
        return px_refuse_field(self, "is oriented, but copies of a shared id have no signs");
    if (field->flags & PEXCH_FIELD_ORIENTED && !px_op_takes(PEXCH_SUM, field->type))
        return px_refuse_field(self, "is of %s, which cannot be oriented",
                               px_type_name(field->type));
    if (field->components == 0)
        return px_refuse_field(self, "has 0 components");
    if (field->flags & PEXCH_FIELD_PLANAR && field->components > MOST_PLANES)
        return px_refuse_field(self, "has %zu planes, more than %d", field->components,
                               MOST_PLANES);
    return true;
}

/* The highest axis that a field's flags name, or -1. */
static int last_axis_in(unsigned flags)
{
    int axis = PEXCH_MAX_DIMS - 1;
    while (axis >= 0 && !(flags & (PEXCH_FIELD_STAGGERED(axis) | PEXCH_FIELD_SKIP_LOW(axis) |
                                   PEXCH_FIELD_SKIP_HIGH(axis))))
        axis--;
    return axis;
}

/* If NULL, the request has failed. */
static const px_pattern *find_pattern(const px_inspection *self, unsigned flags)
{
    const px_grid_halos *halos = self->plan->halos;
    const px_job *job = &self->schedule->job;
    const bool is_staggered = flags & PX_STAGGERED_FLAGS;
    const int axis = last_axis_in(flags);
    if (!halos && !(flags & PX_HALO_FLAGS))
        return &self->plan->pattern;
    if (!halos)
        px_refuse_field(self, "has %s, which needs a plan from pexch_plan_create_grid",
                        is_staggered                                    ? "PEXCH_FIELD_STAGGERED"
                        : flags & PX_DEPTH_FLAGS                        ? "PEXCH_FIELD_DEPTH"
                        : flags & PX_ALL_AXES * PEXCH_FIELD_SKIP_LOW(0) ? "PEXCH_FIELD_SKIP_LOW"
                                                                        : "PEXCH_FIELD_SKIP_HIGH");
    else if (axis >= halos->grid.dims)
        px_refuse_field(self, "%s on axis %d, but the grid's last axis is %d",
                        px_is_staggered(flags, axis) ? "is staggered" : "skips a side", axis,
                        halos->grid.dims - 1);
    else if (is_staggered && job->accumulates)
        px_refuse_field(self,
                        "is staggered, so a face between blocks has no single owner to accumulate "
                        "into; use pexch_plan_combine");
    else
        return px_grid_pattern(self->plan,
                               (flags & PX_HALO_FLAGS) |
                                   (job->only_copies || job->accumulates ? 0 : PX_COMBINING),
                               self->request);
    return NULL;
}

/* The values from one plane of a planar field to the next. */
static size_t plane_stride(const px_inspection *self, const pexch_field *field, size_t length)
{
    if (field->stride)
        return field->stride;
    if (self->plan->halos)
        return px_grid_array_size(self->plan->halos, self->block, field->flags);
    return self->plan->is_grid ? length : field->length;
}

static bool check_planes(const px_inspection *self, px_array *array, size_t length)
{
    const pexch_field *field = &array->field;
    const size_t stride = plane_stride(self, field, length),
                 value_bytes = px_type_size(field->type);
    ptrdiff_t bytes;
    if (field->components > 1 && stride == 0 && length > 0)
        return px_refuse_field(self,
                               "is planar, and needs a stride or a length to find its planes");
    if (field->components > 1 && field->stride && stride < length)
        return px_refuse_field(self, "has planes with a stride of %zu where the plan needs %zu",
                               stride, length);
    if (field->components > 1 && !field->stride && field->length && field->length < stride)
        return px_refuse_field(
            self, "has a length of %zu and no stride, but its block's array has %zu entries",
            field->length, stride);
    if (__builtin_mul_overflow(stride > length ? stride : length, field->components * value_bytes,
                               &bytes))
        return px_refuse_field(self, "is too large: %zu planes with a stride of %zu",
                               field->components, stride);
    array->entry_step = value_bytes;
    array->plane_step = stride * value_bytes;
    array->extent = length ? (field->components - 1) * array->plane_step + length * value_bytes : 0;
    return true;
}

static bool check_entries(const px_inspection *self, px_array *array, size_t length)
{
    const pexch_field *field = &array->field;
    const size_t stride = field->stride ? field->stride : field->components,
                 value_bytes = px_type_size(field->type);
    ptrdiff_t bytes;
    if (stride < field->components)
        return px_refuse_field(self, "has a stride of %zu, less than its %zu components", stride,
                               field->components);
    if (__builtin_mul_overflow(stride, value_bytes, &bytes) ||
        __builtin_mul_overflow(bytes, length, &bytes))
        return px_refuse_field(self, "is too large: %zu entries of %zu values", length, stride);
    array->entry_step = stride * value_bytes;
    array->extent = length ? (size_t)bytes - (stride - field->components) * value_bytes : 0;
    return true;
}

/* Those on which ranks must agree. */
static unsigned shared_flags(const pexch_field *field)
{
    return field->flags & ~PEXCH_FIELD_DEVICE;
}

static bool check_device_flag(const px_inspection *self, const px_array *first,
                              const px_array *array)
{
    const px_schedule *schedule = self->schedule;
    const size_t n_from = self->plan->n_from_blocks, leader = self->block < n_from ? 0 : n_from;
    if (px_is_on_device(array) != px_is_on_device(first + leader * schedule->n_fields))
        return px_refuse_field(self, "differs from that of block %zu in PEXCH_FIELD_DEVICE",
                               leader);
    if (px_is_on_device(array) && array->field.type == PEXCH_LONG_DOUBLE &&
        (!schedule->job.only_copies || array->field.flags & PEXCH_FIELD_ORIENTED))
        return px_refuse_field(
            self, "is of PEXCH_LONG_DOUBLE, which a GPU can copy, but not combine or negate");
    return true;
}

static bool check_array(const px_inspection *self, const px_array *first, px_array *array)
{
    const pexch_field *field = &array->field;
    const size_t *lengths = (array->pattern = first->pattern)->lengths;
    const size_t length =
        lengths[self->schedule->job.has_one_array ? lengths[1] > lengths[0] : self->block];
    if (field->type != first->field.type || shared_flags(field) != shared_flags(&first->field) ||
        field->components != first->field.components)
        return px_refuse_field(self, "differs from that of block 0 in type, flags or components");
    if (!check_device_flag(self, first, array) ||
        !(field->flags & PEXCH_FIELD_PLANAR ? check_planes : check_entries)(self, array, length))
        return false;
    if (field->length != 0 && field->length < length)
        return px_refuse_field(self, "has a length of %zu where the plan needs %zu", field->length,
                               length);
    return field->data || length == 0 || px_refuse_field(self, "has NULL data");
}

/* total is the bytes that the fields so far move. */
static bool add_bytes(const px_array *array, ptrdiff_t *total)
{
    size_t entries = array->pattern->n_scratch + 1;
    for (int list = 0; list < PX_MOVE_LISTS; list++)
        entries += array->pattern->moves[list].entries;
    ptrdiff_t bytes;
    return !__builtin_mul_overflow(px_type_size(array->field.type) * array->field.components,
                                   entries, &bytes) &&
           !__builtin_add_overflow(*total, bytes, total);
}

/* As in: 3 x PEXCH_DOUBLE oriented */
static void describe(const pexch_field *field, char *text, size_t capacity)
{
    px_text_append(text, capacity, " %zu x %s%s%s", field->components, px_type_name(field->type),
                   field->flags & PEXCH_FIELD_ORIENTED ? " oriented" : "",
                   field->flags & PEXCH_FIELD_PLANAR ? " planar" : "");
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++)
        if (px_is_staggered(field->flags, axis))
            px_text_append(text, capacity, " staggered(%d)", axis);
    for (int axis = 0; axis < PEXCH_MAX_DIMS; axis++) {
        if (field->flags & PEXCH_FIELD_SKIP_LOW(axis))
            px_text_append(text, capacity, " skip_low(%d)", axis);
        if (field->flags & PEXCH_FIELD_SKIP_HIGH(axis))
            px_text_append(text, capacity, " skip_high(%d)", axis);
    }
    if (px_depth_of(field->flags))
        px_text_append(text, capacity, " depth(%d)", px_depth_of(field->flags));
}

bool px_fields_check(pexch_request *request, pexch_plan *plan, px_schedule *schedule)
{
    const px_job *job = &schedule->job;
    px_inspection self = {request, plan, schedule, 0, 0};
    uint64_t signature = px_hash_add(0, job->key);
    snprintf(schedule->text, sizeof schedule->text, "%s%s%s on%s", request->call,
             job->only_copies ? "" : " with ", job->only_copies ? "" : px_op_name(job->op),
             schedule->n_fields ? "" : " no fields");
    for (ptrdiff_t total = 0; self.number < schedule->n_fields; self.number++, self.block = 0) {
        px_array *first = &schedule->arrays[self.number];
        const pexch_field *field = &first->field;
        if (!check_kind(&self, field) || !(first->pattern = find_pattern(&self, field->flags)))
            return false;
        for (; self.block < schedule->n_blocks; self.block++)
            if (!check_array(&self, first, first + self.block * schedule->n_fields))
                return false;
        self.block = 0;
        if (!add_bytes(first, &total))
            return px_refuse_field(&self, "makes the messages too large");
        signature = px_hash_add(px_hash_add(signature, field->components),
                                (uint64_t)shared_flags(field) << 8 | field->type);
        px_text_append(schedule->text, sizeof schedule->text, "%s", self.number ? "," : "");
        describe(field, schedule->text, sizeof schedule->text);
    }
    schedule->layout.signature = signature;
    return true;
}

typedef struct span {
    uintptr_t start, end;
    bool is_from;
} span;

static inline bool starts_earlier(const void *first, const void *second)
{
    return ((const span *)first)->start < ((const span *)second)->start;
}

bool px_fields_overlap(pexch_request *request, const px_schedule *schedule, size_t n_from)
{
    const size_t n_arrays = schedule->n_blocks * schedule->n_fields;
    span few[16], *spans = n_arrays <= sizeof few / sizeof *few
                               ? few
                               : px_scratch(request, n_arrays, sizeof *spans);
    size_t count = 0;
    for (size_t i = 0; spans && i < n_arrays; i++) {
        const px_array *array = &schedule->arrays[i];
        const uintptr_t start = (uintptr_t)array->field.data;
        if (array->extent > 0)
            spans[count++] = (span){start, start + array->extent, i < n_from * schedule->n_fields};
    }
    px_sort(spans, count, sizeof *spans, starts_earlier);
    uintptr_t ends[2] = {0, 0};
    for (const span *next = spans; count > 0; count--, next++) {
        if (next->start < ends[!next->is_from])
            return true;
        if (next->end > ends[next->is_from])
            ends[next->is_from] = next->end;
    }
    return false;
}
