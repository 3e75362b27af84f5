/* The one kernel: it packs, copies locally or unpacks all fields. clang compiles it to PTX without
 * any of CUDA's headers.
 *
 * Why it has the host's bits: a thread carries out the operations on its entries in the host's
 * order, and no other thread touches them. Sums and products round as IEEE 754 says, with no fusing
 * and no flushing. A GPU makes NaNs of its own, so those are chosen here, as base/arithmetic.c
 * does. */
#include "device/task.h"

#define DEVICE static inline __attribute__((device, always_inline))

/* ---- Values, as their bits ---- */

DEVICE uint64_t load(px_task_values of, uint64_t address)
{
    return of.bytes == 8   ? *(const uint64_t *)address
           : of.bytes == 4 ? *(const uint32_t *)address
                           : *(const uint8_t *)address;
}

DEVICE void store(px_task_values of, uint64_t address, uint64_t value)
{
    if (of.bytes == 8)
        *(uint64_t *)address = value;
    else if (of.bytes == 4)
        *(uint32_t *)address = (uint32_t)value;
    else
        *(uint8_t *)address = (uint8_t)value;
}

DEVICE uint64_t sign_bit(px_task_values of)
{
    return UINT64_C(1) << (8 * of.bytes - 1);
}

DEVICE uint64_t infinity(px_task_values of)
{
    return of.bytes == 8 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
}

DEVICE bool is_nan(px_task_values of, uint64_t value)
{
    return of.kind == PX_REAL && (value & ~sign_bit(of)) > infinity(of);
}

/* An unsigned number that sorts as the value does, with -0 below +0. */
DEVICE uint64_t sort_key(px_task_values of, uint64_t value)
{
    const uint64_t sign = sign_bit(of);
    if (of.kind == PX_REAL && value & sign)
        return ~value & (sign - 1);
    return of.kind == PX_UNSIGNED ? value : value ^ sign;
}

template <typename real, typename word> DEVICE word operate(uint32_t op, word left, word right)
{
    const real a = __builtin_bit_cast(real, left), b = __builtin_bit_cast(real, right);
    return __builtin_bit_cast(word, op == PX_TASK_SUM ? a + b : a * b);
}

DEVICE uint64_t combine_reals(px_task_values of, uint64_t left, uint64_t right)
{
    const uint64_t quiet = UINT64_C(1) << (of.bytes == 8 ? 51 : 22);
    if (is_nan(of, left) || is_nan(of, right))
        return (is_nan(of, left) ? left : right) | quiet;
    const uint64_t result = of.bytes == 8 ? operate<double>(of.op, left, right)
                                          : operate<float>(of.op, (uint32_t)left, (uint32_t)right);
    if (!is_nan(of, result))
        return result;
    return (of.is_invalid_negative ? sign_bit(of) : 0) | infinity(of) | quiet;
}

DEVICE uint64_t combine(px_task_values of, uint64_t left, uint64_t right)
{
    if (of.op == PX_TASK_MIN || of.op == PX_TASK_MAX) {
        const bool is_right_less = sort_key(of, right) < sort_key(of, left);
        const bool is_right_better = is_right_less == (of.op == PX_TASK_MIN);
        return is_nan(of, right) || (!is_nan(of, left) && is_right_better) ? right : left;
    }
    if (of.op == PX_TASK_LAND || of.op == PX_TASK_LOR)
        return of.op == PX_TASK_LAND ? left && right : left || right;
    if (of.kind == PX_REAL)
        return combine_reals(of, left, right);
    return of.op == PX_TASK_SUM ? left + right : left * right;
}

DEVICE void act(px_task_values of, uint32_t action, uint64_t to, uint64_t from)
{
    uint64_t value = load(of, from);
    if (action == PX_TASK_NEGATE) {
        value = of.kind == PX_REAL ? value ^ sign_bit(of) : -value;
    } else if (action != PX_TASK_ASSIGN) {
        const uint64_t own = load(of, to);
        const bool prepends = action == PX_TASK_PREPEND;
        value = combine(of, prepends ? value : own, prepends ? own : value);
    }
    store(of, to, value);
}

/* ---- Addresses ---- */

/* Takes the index along an axis off a thread's number. Dividing is slow, and mostly not needed. */
DEVICE uint64_t take_index(uint64_t *number, uint64_t count)
{
    const uint64_t rest = *number < count ? 0 : count == 1 ? *number : *number / count;
    const uint64_t index = *number - rest * count;
    *number = rest;
    return index;
}

DEVICE uint64_t locate(const uint64_t *addresses, const px_task_array *array, uint64_t plane)
{
    return addresses[array->base] + array->offset + plane * array->plane_step;
}

/* The row that the nth of an end's indices for a position names. */
DEVICE uint64_t look_up(const char *image, const px_task_end *end, uint64_t position, uint64_t nth)
{
    if (!end->indices)
        return position;
    const uint64_t at = position * end->width + nth;
    return end->is_wide ? ((const uint64_t *)(image + end->indices))[at]
                        : ((const uint32_t *)(image + end->indices))[at];
}

DEVICE const px_task *find_task(const char *image, px_launch launch, uint32_t group,
                                uint64_t thread)
{
    const px_task *tasks = (const px_task *)(image + launch.tasks);
    const uint32_t *first_tasks = (const uint32_t *)(image + launch.first_tasks);
    uint32_t low = first_tasks[group], high = first_tasks[group + 1];
    while (low < high) {
        const uint32_t middle = high - (high - low) / 2;
        if (tasks[middle].first_thread <= thread)
            low = middle;
        else
            high = middle - 1;
    }
    return &tasks[low];
}

/* ---- Tasks ---- */

/* A thread's place in its task. */
struct place {
    uint64_t in_row;   /* in bytes */
    uint64_t position; /* along the first axis */
    uint64_t rest;     /* the other axes and the plane, as one number */
};

DEVICE void run_chain(const char *image, const uint64_t *addresses, const px_task *task, place at)
{
    const px_task_array *arrays = (const px_task_array *)(image + task->arrays);
    const px_operation *next = (const px_operation *)(image + task->operations) +
                               ((const uint64_t *)(image + task->chain_starts))[at.position];
    const px_task_values of = task->values;
    do {
        act(of, next->action,
            locate(addresses, &arrays[next->to_array], at.rest) + next->to_offset + at.in_row,
            locate(addresses, &arrays[next->from_array], at.rest) + next->from_offset + at.in_row);
    } while (!next++->is_last);
}

DEVICE void run_copy(const char *image, const uint64_t *addresses, const px_task *task, place at)
{
    uint64_t to = at.in_row, from = at.in_row;
#pragma nounroll
    for (const px_task_axis *axis = task->axes + 1; axis < task->axes + task->n_axes; axis++) {
        const uint64_t index = take_index(&at.rest, axis->count);
        to += index * axis->to_step;
        from += index * axis->from_step;
    }
    to += locate(addresses, &task->to.array, at.rest);
    from += locate(addresses, &task->from.array, at.rest);
    const px_task_values of = task->values;
    const px_task_axis rows = task->axes[0];
    const uint64_t first = from + look_up(image, &task->from, at.position, 0) * rows.from_step;
    if (task->action != PX_TASK_FOLD) {
        act(of, task->action, to + look_up(image, &task->to, at.position, 0) * rows.to_step, first);
        return;
    }
    uint64_t value = load(of, first);
#pragma nounroll
    for (uint64_t nth = 1; nth < task->from.width; nth++)
        value = combine(
            of, value,
            load(of, from + look_up(image, &task->from, at.position, nth) * rows.from_step));
#pragma nounroll
    for (uint64_t nth = 0; nth < task->to.width; nth++)
        store(of, to + look_up(image, &task->to, at.position, nth) * rows.to_step, value);
}

extern "C" __attribute__((global)) void
px_run_tasks(const char *__restrict image, const uint64_t *__restrict addresses, px_launch launch)
{
    const uint32_t group = __nvvm_read_ptx_sreg_ctaid_x();
    const uint64_t thread = (uint64_t)group * PX_THREADS_PER_GROUP + __nvvm_read_ptx_sreg_tid_x();
    if (thread >= launch.n_threads)
        return;
    const px_task *task = find_task(image, launch, group, thread);
    place at = {0, 0, thread - task->first_thread};
    at.in_row = take_index(&at.rest, task->n_values) * task->values.bytes;
    at.position = take_index(&at.rest, task->axes[0].count);
    if (task->operations)
        run_chain(image, addresses, task, at);
    else
        run_copy(image, addresses, task, at);
}
