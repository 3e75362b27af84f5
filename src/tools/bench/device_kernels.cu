/* The kernels of pexch-bench device. Each has a thread for every entry of a box: the groups run
 * through a plane along x, through the planes along y, and through the fields along z. */
#include "tools/bench/device_box.h"

#define DEVICE static inline __attribute__((device, always_inline))
#define KERNEL extern "C" __attribute__((global)) void

struct place {
    uint32_t column, row;
};

DEVICE place find_place(const px_box &box)
{
    const uint32_t thread =
        __nvvm_read_ptx_sreg_ctaid_x() * PX_BOX_THREADS + __nvvm_read_ptx_sreg_tid_x();
    return {thread % box.length, thread / box.length};
}

DEVICE double &entry(const px_view &view, place at)
{
    const uint32_t plane = __nvvm_read_ptx_sreg_ctaid_y(), field = __nvvm_read_ptx_sreg_ctaid_z();
    return ((double *)view.address)[at.column + at.row * view.row_step + plane * view.plane_step +
                                    field * view.field_step];
}

/* The inner position that a position among count, rims included, is an image of. */
DEVICE uint32_t wrap(uint32_t position, uint32_t count, uint32_t rim)
{
    const uint32_t period = count - 2 * rim;
    if (position < rim)
        return position + period - rim;
    return position - rim < period ? position - rim : position - rim - period;
}

KERNEL px_copy_box(px_box box)
{
    const place at = find_place(box);
    if (at.row < box.n_rows)
        entry(box.to, at) = entry(
            box.from, {wrap(at.column, box.length, box.rim), wrap(at.row, box.n_rows, box.rim)});
}

KERNEL px_stamp_box(px_box box, double stamp)
{
    const place at = find_place(box);
    if (at.row < box.n_rows)
        entry(box.to, at) = stamp;
}

/* Threads that find a wrong entry all store the same value, so they need no atomic. */
KERNEL px_check_box(px_box box, double stamp, uint32_t *is_wrong)
{
    const place at = find_place(box);
    if (at.row < box.n_rows && entry(box.to, at) != stamp)
        *is_wrong = 1;
}
