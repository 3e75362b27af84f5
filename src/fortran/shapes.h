/* The shapes of arrays, and how an array's shape is matched with its block's. */
#ifndef PX_FORTRAN_SHAPES_H
#define PX_FORTRAN_SHAPES_H

#include <stdbool.h>
#include <stddef.h>

enum { PX_MOST_RANK = 15 };

typedef struct px_shape {
    int rank;
    size_t extent[PX_MOST_RANK];
} px_shape;

size_t px_shape_size(const px_shape *shape);

/* Writes "(6, 6, 3)". */
void px_shape_print(const px_shape *shape, char *text, size_t capacity);

/* An array as a field's maker described it. */
typedef struct px_description {
    px_shape shape;
    size_t components; /* in elements; 1 if none were given */
    bool planar, strided;
} px_description;

/* The array read as (together, length, planes). */
typedef struct px_reading {
    size_t together, length, planes;
} px_reading;

/* For an array that is not checked against a block. */
px_reading px_read_flat(const px_description *array);

typedef enum px_match { PX_MATCHES, PX_DIFFERS, PX_AMBIGUOUS } px_match;

/* Finds the block's axes among the array's. Sets *reading only if they match. */
px_match px_read_block(const px_description *array, const px_shape *block, px_reading *reading);

#endif
