/* The C half of the Fortran module: turns array descriptors into the arguments of pexch.h.
 *
 * An array that cannot be used is passed on as NULL with a count above 0. So the library refuses
 * it as it does any bad argument, and the other ranks are told. Its fault becomes the error text.
 */
#ifndef PX_FORTRAN_BINDING_H
#define PX_FORTRAN_BINDING_H

/* Named by its path, as no search order puts flang's header before gcc's and leaves the rest. */
#ifdef PEXCH_CFI_HEADER
#include PEXCH_CFI_HEADER
#else
#include <ISO_Fortran_binding.h>
#endif
#include <pexch.h>

#include "shapes.h"

#define PX_EXPORT __attribute__((visibility("default")))

/* ---- Arrays ---- */

/* The data of a call. Its members are named as those of a CFI_cdesc_t. */
typedef struct px_array {
    bool is_given; /* if not, nothing else is set */
    int type, rank;
    void *base_addr;
    size_t elem_len;
    const char *fault; /* why base_addr must not be used */
    struct {
        ptrdiff_t extent, sm;
    } dim[PX_MOST_RANK];
} px_array;

/* Runs of adjacent elements, evenly spaced. */
typedef struct px_layout {
    size_t count, run;
    CFI_index_t spacing; /* in bytes; 0 for a single run */
    const char *fault;
} px_layout;

px_layout px_layout_of(const px_array *array);

/* What the library cannot tell from a type. These are the top bits, so a note's kind has room. */
#define PX_LOGICAL (SIZE_MAX / 2 + 1)
#define PX_COMPLEX (PX_LOGICAL / 2)
#define PX_TRAITS (PX_LOGICAL | PX_COMPLEX)

/* An element is so many values of a type: two for a complex number, bytes for what is no number. */
typedef struct px_element {
    pexch_type type;
    size_t values, value_size, traits;
} px_element;

px_element px_element_of(const px_array *array);
size_t px_value_size(pexch_type type);
/* NULL, or why op would give a wrong result for such elements. */
const char *px_op_fault(size_t traits, pexch_op op);

typedef struct px_view {
    void *data;
    size_t count, elem_size;
    const char *fault;
} px_view;

/* A scalar or a contiguous array; an absent one is empty. Strings count their characters. */
px_view px_view_of(const px_array *array);
/* The same for a list that the module itself passes, which may be NULL. */
px_view px_view_of_list(const CFI_cdesc_t *list);
/* The same for the caller's array as a contiguous dummy, which the compiler should have packed. */
px_view px_view_of_packed(const CFI_cdesc_t *data);
px_view px_view_refused(px_view view, const char *fault);
/* The view of out, which must be able to hold source. */
px_view px_result_of(const px_array *source, const px_array *out);

/* The arguments of a reduction. Without in, it works in place. */
typedef struct px_operands {
    pexch_array array;
    pexch_type type;
    size_t traits;
    const char *fault;
} px_operands;

px_operands px_operands_of(const px_array *in, const px_array *out);

/* Follows the C structure in each entry of a Fortran list. */
typedef struct px_note {
    /* An element size, or a type and its traits. Unless 0, the same throughout a list, but
     * for the traits. */
    size_t kind;
    const char *fault;
} px_note;

typedef struct px_message {
    pexch_message plain;
    px_note note;
} px_message;

/* ---- Handles ---- */

typedef struct px_scratch {
    char *data;
    size_t bytes;
} px_scratch;

/* Grows the space, and keeps what it holds. */
bool px_make_room(px_scratch *scratch, size_t bytes);

typedef struct px_block {
    px_shape shape; /* of its array of cells, the contiguous axis first */
    bool is_empty;
} px_block;

/* One side of a plan. A plan that has no grid has one block a side, and no list. */
typedef struct px_blocks {
    px_block *list;
    size_t count;
} px_blocks;

/* A halo uses only the first. */
typedef enum px_side { PX_FROM, PX_TO } px_side;

/* A fault that was put together at run time. */
typedef struct px_sentence {
    struct px_sentence *next;
    char text[];
} px_sentence;

/* What a Fortran context, channel or plan points to. */
typedef struct px_handle {
    pexch_context *context;
    pexch_channel *channel;
    pexch_plan *plan;
    bool borrowed; /* the context belongs to C */
    size_t n_ranks;
    px_blocks blocks[2]; /* of a plan, by side */
    px_sentence *faults;
    size_t elem_size; /* of what a channel received last; 0 if that was no data */
    px_scratch lists[2];
    char text[]; /* the name, or a context's options */
} px_handle;

/* A handle that is missing becomes a NULL argument, which the library refuses. */
#define PX_GET(handle, member) ((handle) ? (handle)->member : NULL)
#define PX_PLACE(handle, member) ((handle) ? &(handle)->member : NULL)

px_handle *px_handle_new(const px_handle *context, const CFI_cdesc_t *text);
const char *px_handle_text(const px_handle *handle);
/* Ends a create call: *out gets the handle, or NULL after a failure. */
pexch_status px_handle_keep(pexch_status status, const char *fault, px_handle *made,
                            px_handle **out);

/* A fault that lasts as long as the handle, for a request may report it after later calls. */
__attribute__((format(printf, 2, 3))) const char *px_fault_keep(px_handle *handle,
                                                                const char *format, ...);

typedef struct px_list {
    const void *entries;
    size_t count;
} px_list;

size_t px_list_length(const CFI_cdesc_t *list);
void *px_list_entry(const CFI_cdesc_t *list, size_t position);
px_list px_list_refused(size_t count, px_note *common, const char *fault);

/* The fault of entries that hold data, if none of a call's has a kind. */
#define PX_UNTYPED "entries whose members were set by hand have no type: make one from its array"

/* The fault of entries whose kinds differ. */
extern const char px_mixed_types[];

/* Copies a list without its notes to the handle's scratch space 0 or 1. *common gathers them. */
px_list px_list_copy(px_handle *handle, int space, const CFI_cdesc_t *list, px_note *common);
/* The same, but a list of mixed types is refused. */
px_list px_list_of(px_handle *handle, int space, const CFI_cdesc_t *list, px_note *common);

/* ---- Fields ---- */

/* Remembers the shapes of blocks. order may be NULL. False if there is no memory. */
bool px_blocks_keep(px_blocks *kept, const pexch_grid *grid, px_view blocks, const int *order);

/* As px_list_of, for the fields of one side, which are checked against its blocks. The count is
 * that for each block. name is the argument's. */
px_list px_fields_of(px_handle *plan, px_side side, const char *name, bool is_written,
                     const CFI_cdesc_t *fields, px_note *common);

/* ---- Requests and errors ---- */

enum { PX_ERROR_BYTES = 1024 };

typedef struct px_pending {
    pexch_request *request;
    const char *fault; /* kept, as the failure comes at completion */
} px_pending;

/* Ends every call. fault and pending may be NULL. */
pexch_status px_finish(pexch_status status, const char *fault, px_pending *pending);

/* Fails a local call without the library. */
__attribute__((format(printf, 1, 2))) pexch_status px_binding_refuse(const char *format, ...);

#endif
