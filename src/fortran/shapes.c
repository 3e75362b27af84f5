/* The axes before the block's hold the components of a cell, and those after them count planes.
 *
 * An array may also join or split the block's axes, as u(3, nx * ny) does. That is judged by the
 * steps of a shape: the products of its first extents, at which a subscript moves on. */
#include "shapes.h"

#include <stdio.h>

static size_t product(const px_shape *shape, int first, int end)
{
    size_t result = 1;
    for (int axis = first; axis < end; axis++)
        result *= shape->extent[axis];
    return result;
}

size_t px_shape_size(const px_shape *shape)
{
    return product(shape, 0, shape->rank);
}

void px_shape_print(const px_shape *shape, char *text, size_t capacity)
{
    size_t used = 0;
    for (int axis = 0; axis < shape->rank && used < capacity; axis++)
        used += (size_t)snprintf(text + used, capacity - used, "%s%zu%s", axis ? ", " : "(",
                                 shape->extent[axis], axis == shape->rank - 1 ? ")" : "");
}

px_reading px_read_flat(const px_description *array)
{
    const px_shape *shape = &array->shape;
    const size_t length = px_shape_size(shape) / array->components;
    if (!array->planar)
        return (px_reading){array->components, length, 1};
    if (array->components > 1 || shape->rank < 2)
        return (px_reading){1, length, array->components};
    return (px_reading){1, product(shape, 0, shape->rank - 1), shape->extent[shape->rank - 1]};
}

static size_t stated_together(const px_description *array)
{
    return array->planar ? 1 : array->components;
}

static bool agrees(const px_description *array, px_reading reading)
{
    if (reading.together == 0 || (array->strided && reading.together != stated_together(array)))
        return false;
    if (array->components == 1)
        return true;
    if (array->planar)
        return reading.planes == array->components;
    return reading.together == array->components ||
           (reading.together == 1 && reading.planes == array->components);
}

/* Whether the axes from first on are the block's, each longer by at most slack. */
static bool has_axes(const px_shape *shape, int first, const px_shape *block, size_t slack)
{
    if (first + block->rank > shape->rank)
        return false;
    for (int axis = 0; axis < block->rank; axis++) {
        const size_t extent = shape->extent[first + axis];
        if (extent < block->extent[axis] || extent - block->extent[axis] > slack)
            return false;
    }
    return true;
}

/* Of several readings, takes the one with the stated components, or else the first. */
static bool read_exactly(const px_description *array, const px_shape *block, px_reading *reading)
{
    const px_shape *shape = &array->shape;
    bool found = false;
    for (int first = 0; first + block->rank <= shape->rank; first++) {
        const px_reading candidate = {product(shape, 0, first), px_shape_size(block),
                                      product(shape, first + block->rank, shape->rank)};
        if (!has_axes(shape, first, block, 0) || !agrees(array, candidate))
            continue;
        if (!found || candidate.together == stated_together(array))
            *reading = candidate;
        found = true;
    }
    return found;
}

/* q(4, 4, 4) on a block of 4 by 4 may have its variables first or last. q(5, 4, 4) may be five
 * variables, or four planes of faces that lack their flag. */
static bool is_ambiguous(const px_description *array, const px_shape *block)
{
    const px_shape *shape = &array->shape;
    if (array->components > 1 || array->planar || array->strided || !has_axes(shape, 0, block, 1))
        return false;
    for (int first = 1; first < shape->rank; first++)
        if (product(shape, 0, first) > 1 && has_axes(shape, first, block, 0))
            return true;
    return false;
}

/* A shape whose entries have unit elements each. */
typedef struct scaled {
    const px_shape *shape;
    size_t unit;
} scaled;

static bool has_step(scaled of, size_t step)
{
    size_t own = of.unit;
    for (int axis = 0; axis < of.shape->rank && own < step; axis++)
        own *= of.shape->extent[axis];
    return own == step;
}

/* Whether other has every step of one that lies strictly between low and high. */
static bool shares_steps(scaled one, scaled other, size_t low, size_t high)
{
    size_t step = one.unit;
    for (int axis = 0; axis < one.shape->rank; axis++) {
        step *= one.shape->extent[axis];
        if (step > low && step < high && !has_step(other, step))
            return false;
    }
    return true;
}

/* Spare room at the end moves no cell. But one more layer is what an array of faces has. */
static bool has_spare_room(scaled array, scaled block, size_t needed)
{
    const size_t size = px_shape_size(array.shape);
    int last = array.shape->rank - 1;
    while (last > 0 && array.shape->extent[last] == 1)
        last--;
    const size_t layer = product(array.shape, 0, last);
    return size > needed + layer && layer < needed && shares_steps(array, block, block.unit, size);
}

static bool read_reshaped(const px_description *array, const px_shape *block, size_t together,
                          px_reading *reading)
{
    const scaled given = {&array->shape, 1}, wanted = {block, together};
    const size_t size = px_shape_size(&array->shape), cells = px_shape_size(block);
    size_t needed;
    if (__builtin_mul_overflow(together, cells, &needed) || needed > size)
        return false;
    if (has_step(given, needed) && (shares_steps(given, wanted, together, needed) ||
                                    shares_steps(wanted, given, together, needed)))
        *reading = (px_reading){together, cells, size / needed};
    else if (has_spare_room(given, wanted, needed))
        *reading = (px_reading){together, cells, 1};
    else
        return false;
    return agrees(array, *reading);
}

px_match px_read_block(const px_description *array, const px_shape *block, px_reading *reading)
{
    const bool is_empty = px_shape_size(block) == 0;
    px_reading found;
    if (!is_empty && is_ambiguous(array, block))
        return PX_AMBIGUOUS;
    if (!read_exactly(array, block, &found) &&
        (is_empty || (!read_reshaped(array, block, stated_together(array), &found) &&
                      !read_reshaped(array, block, 1, &found))))
        return PX_DIFFERS;
    *reading = found;
    return PX_MATCHES;
}
