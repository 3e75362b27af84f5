#include "tools/bench/device_arrays.h"

/* A copy from pageable memory may return before it has arrived, and the stream would not wait. */
static void upload(const px_card *card, px_device_address to, const void *from, size_t bytes)
{
    PX_CARD_CALL(card, cuMemcpyHtoD_v2, to, from, bytes);
    PX_CARD_CALL(card, cuStreamSynchronize, NULL);
}

static px_device_address create_flag(const px_card *card)
{
    const uint32_t zero = 0;
    px_device_address flag = px_card_allocate(card, 1);
    upload(card, flag, &zero, sizeof zero);
    return flag;
}

/* The slabs that start at two planes of a cube. */
static px_box two_slabs(const px_device_arrays *self, const px_cube *cube, size_t low, size_t high)
{
    px_view view = px_view_at(self->to, 0, 0, low);
    view.plane_step *= high - low;
    return (px_box){.to = view,
                    .length = (uint32_t)px_cube_slab(cube),
                    .n_rows = 1,
                    .n_planes = 2,
                    .n_fields = self->n_fields};
}

px_device_arrays px_device_cube(const px_card *card, px_cube *cube, size_t n_fields)
{
    size_t pitch = cube->pitch;
    size_t volume = pitch * pitch * pitch;
    px_view cells = {px_card_allocate(card, n_fields * volume), pitch, pitch * pitch, volume};
    px_device_arrays self = {.card = card,
                             .host = px_cube_case(cube),
                             .host_from = cube->cells,
                             .host_to = cube->cells,
                             .from = cells,
                             .to = cells,
                             .n_fields = (uint32_t)n_fields,
                             .is_wrong = create_flag(card)};
    self.written = two_slabs(&self, cube, cube->width, cube->side);
    self.read = two_slabs(&self, cube, 0, cube->width + cube->side);
    return self;
}

static px_box whole_array(px_view view)
{
    return (px_box){
        .to = view, .length = (uint32_t)view.field_step, .n_rows = 1, .n_planes = 1, .n_fields = 1};
}

px_device_arrays px_device_pencils(const px_card *card, px_pencils *pencils)
{
    size_t area = pencils->side * pencils->share;
    size_t volume = area * pencils->depth;
    px_view from = {px_card_allocate(card, volume), pencils->side, area, volume};
    px_view to = {px_card_allocate(card, volume), pencils->share, area, volume};
    return (px_device_arrays){.card = card,
                              .host = px_pencils_case(pencils),
                              .host_from = pencils->from,
                              .host_to = pencils->to,
                              .from = from,
                              .to = to,
                              .n_fields = 1,
                              .written = whole_array(from),
                              .read = whole_array(to),
                              .is_wrong = create_flag(card)};
}

void px_device_arrays_free(px_device_arrays *arrays)
{
    if (arrays->to.address != arrays->from.address)
        PX_CARD_CALL(arrays->card, cuMemFree_v2, arrays->to.address);
    PX_CARD_CALL(arrays->card, cuMemFree_v2, arrays->from.address);
    PX_CARD_CALL(arrays->card, cuMemFree_v2, arrays->is_wrong);
}

/* The host's numbers are whole, so an exact fraction tells the fields apart. */
static void add_eighths(double *values, size_t count, double n_eighths)
{
    for (size_t i = 0; i < count; i++)
        values[i] += n_eighths / 8;
}

static void number(void *array)
{
    const px_device_arrays *self = array;
    size_t count = self->to.field_step;
    size_t bytes = count * sizeof(double);
    for (uint32_t field = 0; field < self->n_fields; field++) {
        self->host.number(self->host.array);
        add_eighths(self->host_from, count, field);
        upload(self->card, self->from.address + field * bytes, self->host_from, bytes);
        if (self->host_to != self->host_from)
            upload(self->card, self->to.address + field * bytes, self->host_to, bytes);
    }
}

static bool is_numbered(const void *array)
{
    const px_device_arrays *self = array;
    size_t count = self->to.field_step;
    size_t bytes = count * sizeof(double);
    PX_CARD_CALL(self->card, cuStreamSynchronize, self->card->stream);
    for (uint32_t field = 0; field < self->n_fields; field++) {
        PX_CARD_CALL(self->card, cuMemcpyDtoH_v2, self->host_to, self->to.address + field * bytes,
                     bytes);
        add_eighths(self->host_to, count, -(double)field);
        if (!self->host.is_numbered(self->host.array))
            return false;
    }
    return true;
}

static void write_stamp(void *array, double stamp)
{
    const px_device_arrays *self = array;
    px_card_launch(self->card, self->card->stamp, self->written, &stamp, NULL);
}

/* A solver would not wait for the GPU here, so the answer comes at the end of the batch. */
static bool read_stamp(const void *array, double stamp)
{
    const px_device_arrays *self = array;
    px_device_address is_wrong = self->is_wrong;
    px_card_launch(self->card, self->card->check, self->read, &stamp, &is_wrong);
    return true;
}

static bool finish_rounds(const void *array)
{
    const px_device_arrays *self = array;
    uint32_t is_wrong = 1;
    PX_CARD_CALL(self->card, cuStreamSynchronize, self->card->stream);
    PX_CARD_CALL(self->card, cuMemcpyDtoH_v2, &is_wrong, self->is_wrong, sizeof is_wrong);
    return !is_wrong;
}

px_halo_case px_device_case(px_device_arrays *arrays)
{
    return (px_halo_case){.title = arrays->host.title,
                          .array = arrays,
                          .number = number,
                          .is_numbered = is_numbered,
                          .stamp = write_stamp,
                          .is_stamped = read_stamp,
                          .finish_rounds = finish_rounds};
}
