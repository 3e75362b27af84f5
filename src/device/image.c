#include "device/image.h"

#include "base/pool.h"
#include "device/chains.h"

#include <stdlib.h>
#include <string.h>

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(PX_TASK_ASSIGN, PX_ASSIGN) && SAME(PX_TASK_COMBINE, PX_COMBINE) &&
                   SAME(PX_TASK_PREPEND, PX_PREPEND) && SAME(PX_TASK_FOLD, PX_FOLD) &&
                   SAME(PX_TASK_NEGATE, PX_NEGATE) && SAME(PX_TASK_SUM, PEXCH_SUM) &&
                   SAME(PX_TASK_MIN, PEXCH_MIN) && SAME(PX_TASK_MAX, PEXCH_MAX) &&
                   SAME(PX_TASK_PROD, PEXCH_PROD) && SAME(PX_TASK_LAND, PEXCH_LAND) &&
                   SAME(PX_TASK_LOR, PEXCH_LOR),
               "the kernel numbers as the host does");
_Static_assert((int)PX_TASK_AXES >= (int)PX_MOVE_AXES, "a task has room for any copy");

#if defined __x86_64__
enum { IS_INVALID_NEGATIVE = true };
#else
enum { IS_INVALID_NEGATIVE = false };
#endif

static void append(px_image *image, px_bytes *to, const void *data, size_t size)
{
    if (image->lacks_memory || size == 0)
        return;
    if (size > to->capacity - to->size) {
        const size_t capacity = to->size + to->size / 2 + size;
        unsigned char *grown = realloc(to->data, capacity);
        if ((image->lacks_memory = !grown))
            return;
        *to = (px_bytes){grown, to->size, capacity};
    }
    memcpy(to->data + to->size, data, size);
    to->size += size;
}

/* Returns its offset in the image, which is aligned and never 0. */
static uint64_t embed(px_image *image, const void *data, size_t size)
{
    static const unsigned char padding[alignof(max_align_t)];
    append(image, &image->bytes, padding, px_aligned(image->bytes.size + 1) - image->bytes.size);
    const uint64_t offset = image->bytes.size;
    append(image, &image->bytes, data, size);
    return offset;
}

static px_task task_for(const px_copy *copy, size_t row_bytes)
{
    const pexch_type type = copy->type;
    const size_t bytes = px_device_value_bytes(type);
    const uint32_t kind = type == PEXCH_FLOAT || type == PEXCH_DOUBLE  ? PX_REAL
                          : type == PEXCH_INT32 || type == PEXCH_INT64 ? PX_SIGNED
                                                                       : PX_UNSIGNED;
    return (px_task){.values = {(uint32_t)bytes, kind, copy->op, IS_INVALID_NEGATIVE},
                     .n_values = row_bytes / bytes,
                     .n_axes = 1};
}

static px_task_end translate_end(px_image *image, const px_copy *copy, const px_copy_end *end,
                                 size_t fold_width)
{
    px_task_end result = {.array = {.base = end->array, .offset = end->offset},
                          .width = copy->action == PX_FOLD ? fold_width : 1,
                          .is_wide = copy->is_wide};
    const size_t index_bytes = copy->is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    if (end->indices)
        result.indices =
            embed(image, end->indices, copy->axes[0].count * result.width * index_bytes);
    return result;
}

static void add_cropped(px_image *image, px_task task, int axis, uint64_t first)
{
    px_task_axis *along = &task.axes[axis];
    task.to.array.offset += first * along->to_step;
    task.from.array.offset += first * along->from_step;
    along->count -= first;
    if (along->count > 0)
        append(image, &image->unbound, &task, sizeof task);
}

/* Where the ends are contiguous along different axes, a warp of 32 threads takes a tile of both. It
 * then uses whole sectors of memory at either end. What is left at the edges goes row by row. */
static bool add_tiled(px_image *image, px_task task)
{
    enum { WIDTH = 8, HEIGHT = 4, SECTOR_BYTES = 32 };
    const px_task_axis x = task.axes[0], y = task.axes[1];
    if (task.action == PX_FOLD || task.n_axes < 2 || task.n_axes + 2 > PX_TASK_AXES ||
        task.n_values * task.values.bytes >= SECTOR_BYTES || x.count < WIDTH || y.count < HEIGHT ||
        (x.to_step <= y.to_step && x.from_step <= y.from_step))
        return false;
    add_cropped(image, task, 0, x.count / WIDTH * WIDTH);
    task.axes[0].count = x.count / WIDTH * WIDTH;
    add_cropped(image, task, 1, y.count / HEIGHT * HEIGHT);
    memmove(task.axes + 4, task.axes + 2, (task.n_axes - 2) * sizeof *task.axes);
    task.n_axes += 2;
    task.axes[0].count = WIDTH;
    task.axes[1].count = HEIGHT;
    task.axes[2] = (px_task_axis){x.count / WIDTH, x.to_step * WIDTH, x.from_step * WIDTH};
    task.axes[3] = (px_task_axis){y.count / HEIGHT, y.to_step * HEIGHT, y.from_step * HEIGHT};
    append(image, &image->unbound, &task, sizeof task);
    return true;
}

static void translate_copy(px_image *image, const px_copy *copy, bool may_tile)
{
    px_task task = task_for(copy, copy->bytes);
    task.action = copy->action;
    task.to = task.from = translate_end(image, copy, &copy->from, copy->from_width);
    if (memcmp(&copy->to, &copy->from, sizeof copy->to) != 0)
        task.to = translate_end(image, copy, &copy->to, copy->to_width);
    task.n_axes = copy->n_axes > 1 ? (uint32_t)copy->n_axes : 1;
    for (uint32_t i = 0; i < task.n_axes; i++)
        task.axes[i] =
            (px_task_axis){copy->axes[i].count, copy->axes[i].to_step, copy->axes[i].from_step};
    if (!may_tile || !add_tiled(image, task))
        append(image, &image->unbound, &task, sizeof task);
}

static void translate_chains(px_image *image, px_copies copies, size_t entry_bytes)
{
    px_chains chains;
    image->lacks_memory |= !px_chains_find(&chains, copies, entry_bytes);
    if (chains.n_chains > 0) {
        px_task task = task_for(copies.first, entry_bytes);
        task.axes[0].count = chains.n_chains;
        task.operations =
            embed(image, chains.operations, chains.n_operations * sizeof *chains.operations);
        task.chain_starts = embed(image, chains.starts, chains.n_chains * sizeof *chains.starts);
        append(image, &image->unbound, &task, sizeof task);
    }
    free(chains.operations);
    free(chains.starts);
}

void px_image_translate(px_image *image, px_copies copies, size_t entry_bytes, bool are_independent,
                        bool may_tile)
{
    image->unbound.size = 0;
    for (const px_copy *copy = copies.first; are_independent && copy != copies.end; copy++)
        translate_copy(image, copy, may_tile);
    if (!are_independent)
        translate_chains(image, copies, entry_bytes);
}

static void bind_array(px_task_array *array, const px_task_array *arrays)
{
    const px_task_array *whole = &arrays[array->base];
    *array = (px_task_array){whole->base, whole->offset + array->offset, whole->plane_step};
}

void px_image_add_field(px_image *image, const px_task_array *arrays, size_t n_arrays,
                        size_t n_planes)
{
    for (size_t at = 0; at < image->unbound.size; at += sizeof(px_task)) {
        px_task task;
        memcpy(&task, image->unbound.data + at, sizeof task);
        if (task.operations) {
            task.arrays = embed(image, arrays, n_arrays * sizeof *arrays);
        } else {
            bind_array(&task.to.array, arrays);
            bind_array(&task.from.array, arrays);
        }
        uint64_t n_threads = task.n_values * n_planes;
        for (uint32_t axis = 0; axis < task.n_axes; axis++)
            n_threads *= task.axes[axis].count;
        task.first_thread = image->n_threads;
        image->n_threads += n_threads;
        append(image, &image->tasks, &task, sizeof task);
    }
}

px_launch px_image_end_launch(px_image *image)
{
    const px_task *tasks = (const px_task *)(const void *)image->tasks.data;
    const size_t n_tasks = image->tasks.size / sizeof *tasks;
    px_launch launch = {.n_threads = image->n_threads};
    launch.tasks = embed(image, tasks, image->tasks.size);
    launch.first_tasks = embed(image, NULL, 0);
    uint32_t task = 0;
    for (uint64_t thread = 0; thread < launch.n_threads + PX_THREADS_PER_GROUP;
         thread += PX_THREADS_PER_GROUP) {
        while (task + 1 < n_tasks && tasks[task + 1].first_thread <= thread)
            task++;
        append(image, &image->bytes, &task, sizeof task);
    }
    image->tasks.size = image->n_threads = 0;
    return launch;
}

void px_image_free(px_image *image)
{
    free(image->bytes.data);
    free(image->unbound.data);
    free(image->tasks.data);
}
