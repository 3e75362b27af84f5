/* Transposes between random layouts, which follow from the site's seed. */
#include "program.h"
#include "support/layout.h"

#include <string.h>

typedef struct layouts {
    pexch_grid grid;
    test_layout sides[2];
} layouts;

static const layouts *layouts_of(operation *op)
{
    uint64_t dice = op->site_seed;
    layouts *both = op_keep(op, 1, sizeof *both);
    both->grid = test_random_grid(&dice, random_size(&dice, op->program->largest) / 16 + 2);
    for (int i = 0; i < 2; i++)
        test_random_layout(&dice, &both->grid, &both->sides[i]);
    return both;
}

pexch_status transpose_create(operation *op)
{
    const layouts *both = layouts_of(op);
    return pexch_plan_create_transpose(op->program->context, "transpose", &both->grid,
                                       &both->sides[0].layout, &both->sides[1].layout, &op->plan);
}

/* source is NULL for the side that is read. */
static pexch_field *fields_of(operation *op, const test_layout *layout, const test_layout *source,
                              pexch_type type)
{
    pexch_field *fields = op_keep(op, layout->layout.n_blocks, sizeof *fields);
    for (size_t block = 0; block < layout->layout.n_blocks; block++) {
        const size_t length = test_array_length(layout, block);
        void *values = NULL;
        void *data = source ? op_output(op, length * type_size(type), &values)
                            : (values = op_lend(op, length, type_size(type)));
        memset(data, 0, length * type_size(type));
        for (size_t entry = 0; entry < length; entry++) {
            const int64_t cell = test_cell_at(layout, block, entry, source);
            store_value(values, entry, type, cell < 0 ? 0 : model_value(op->seed, 0, (size_t)cell));
        }
        fields[block] = (pexch_field){.data = data, .type = type, .components = 1};
    }
    return fields;
}

static pexch_status transpose(operation *op)
{
    const layouts *both = layouts_of(op);
    const size_t from = test_below(&op->dice, 2);
    const pexch_type type = random_type(&op->dice);
    const pexch_field *source = fields_of(op, &both->sides[from], NULL, type);
    const pexch_field *target = fields_of(op, &both->sides[1 - from], &both->sides[from], type);
    return (from == 0 ? pexch_plan_forward : pexch_plan_backward)(op->plan, source, target, 1,
                                                                  op->request);
}

const kind transpose_kinds[] = {
    {"plan_forward or plan_backward", TRANSPOSE, false, transpose},
    {0},
};
