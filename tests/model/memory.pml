/* Weak memory, as far as these protocols can see it.
 *
 * Each plain access to shared memory stands between an atomic load that permits it and an atomic
 * write that announces it. A compiler or processor may perform the access before that load unless
 * the load acquires, and after that write unless the write releases. */

#define relaxed 0
#define acquire 1
#define release 2
#define acq_rel 3
#define seq_cst 3

#define ordered(permit, load_order, access, announce, store_order)      \
    if                                                                  \
    :: true -> permit; access; announce                                 \
    :: !(load_order & acquire) -> access; permit; announce              \
    :: !(store_order & release) -> permit; announce; access             \
    fi
