/* A schedule's copies on a device, and the table of addresses that they use. */
#ifndef PX_SCHEDULE_DEVICE_IMAGE_H
#define PX_SCHEDULE_DEVICE_IMAGE_H

#include "schedule/schedule.h"

/* The entries of that table. The schedule's arrays come first, and a message for each neighbour
 * last. */
enum { PX_ADDRESS_HOST_SCRATCH, PX_ADDRESS_DEVICE_SCRATCH, PX_ADDRESS_FIRST_MESSAGE };

static inline size_t px_address_index(const px_schedule *schedule, size_t beyond_arrays)
{
    return schedule->n_fields * schedule->n_blocks + beyond_arrays;
}

/* Gives the schedule its image and launches there. If false, the request has failed. */
bool px_schedule_upload(pexch_request *request, px_schedule *schedule, const px_gpu *gpu,
                        bool are_messages_on_device);

#endif
