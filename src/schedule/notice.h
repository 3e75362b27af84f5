/* How a run learns from a neighbour's notice whether the two agree. */
#ifndef PX_SCHEDULE_NOTICE_H
#define PX_SCHEDULE_NOTICE_H

#include "schedule/device.h"

/* data is the packed message, or NULL. Returns the text that must go with the notice, or NULL. */
PX_INLINE const char *px_notice_write(const px_run *run, const px_route_to *route, const void *data,
                                      px_notice *notice)
{
    const px_schedule *schedule = run->schedule;
    notice->is_blocking = run->request.is_blocking;
    if (PX_UNLIKELY(!route || !schedule)) {
        notice->layout = (px_layout){0};
        notice->status = (uint8_t)run->request.error->status;
        notice->describes = false;
        return run->request.error->text;
    }
    notice->layout = schedule->layout;
    notice->layout.bytes = route->legs[PX_OUT].bytes;
    notice->layout.piece_bytes = route->piece_bytes;
    notice->status = PEXCH_OK;
    notice->describes = !schedule->is_described;
    if (PX_LIKELY(schedule->is_described))
        return NULL;
    if (data && run->request.engine->settings.check)
        notice->layout.checksum = (uint16_t)px_hash_bytes(data, notice->layout.bytes);
    return schedule->text;
}

void px_notice_read_slowly(px_run *run, px_neighbor *neighbor, const px_notice *notice,
                           const char *text);

/* Sets what has been heard of the neighbour, and fails the run if it must. */
PX_INLINE void px_notice_read(px_run *run, px_neighbor *neighbor, const px_notice *notice,
                              const char *text)
{
    px_dealings *now = &neighbor->now;
    now->has_heard = true;
    now->is_blocking = notice->is_blocking;
    now->is_welcome = now->route && notice->status == PEXCH_OK &&
                      notice->layout.signature == run->schedule->layout.signature &&
                      notice->layout.bytes == now->route->legs[PX_IN].bytes;
    if (PX_UNLIKELY(!now->is_welcome || notice->describes))
        px_notice_read_slowly(run, neighbor, notice, text);
}

/* A buffer that lasts until the run ends. If NULL, the run has failed. */
unsigned char *px_run_take_buffer(px_run *run, px_neighbor *neighbor, px_direction direction,
                                  size_t bytes);

#endif
