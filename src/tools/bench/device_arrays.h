/* A cube or pencils on the GPU, and the solver's work on them. The host's case still gives and
 * checks the numbers; the rounds never leave the device. */
#ifndef PX_TOOLS_DEVICE_ARRAYS_H
#define PX_TOOLS_DEVICE_ARRAYS_H

#include "tools/bench/card.h"
#include "tools/bench/cube.h"
#include "tools/bench/pencils.h"

typedef struct px_device_arrays {
    const px_card *card;
    px_halo_case host;
    double *host_from, *host_to;
    px_view from, to; /* the same for a halo; a field has field_step entries */
    uint32_t n_fields;
    px_box written, read;       /* in each round */
    px_device_address is_wrong; /* set by a round that reads something else than its stamp */
} px_device_arrays;

px_device_arrays px_device_cube(const px_card *card, px_cube *cube, size_t n_fields);
px_device_arrays px_device_pencils(const px_card *card, px_pencils *pencils);
void px_device_arrays_free(px_device_arrays *arrays);

px_halo_case px_device_case(px_device_arrays *arrays);

/* The expert's staged code for each. */
px_updater px_device_cube_expert(const px_device_arrays *arrays, const px_cube *cube);
px_updater px_device_pencils_expert(const px_device_arrays *arrays, const px_pencils *pencils);

#endif
