/* pexch: personalized exchanges, halos and collectives for MPI solvers.
 *
 *     pexch_context_create(MPI_COMM_WORLD, NULL, &context);
 *     pexch_channel_create(context, "particles", &channel);
 *     pexch_exchange(channel, sends, n_sends, sizeof(particle), NULL);
 *     n_received = pexch_received(channel, &received);
 *
 * Rules for every call:
 *
 * - Counts are in elements. Data may be NULL where its count is 0. Ranks, ids and positions start
 *   at 0. Unknown flag bits are refused.
 * - A last argument `request` that is NULL makes the call block until it is done. Otherwise the
 *   call returns without waiting for any other rank, and pexch_test or pexch_wait completes it.
 *   Ranks need not make the same choice. Lists (sends, recvs, counts, fields, steps, arrays) are
 *   read during the call; the data that they point to is lent until completion: keep it alive, do
 *   not change what is being sent, and do not touch what is being received.
 * - Requests advance only inside calls on their context, and below MPI_THREAD_MULTIPLE, inside any
 *   long wait or loop of tests. With one open, do not block elsewhere on a rank that may be waiting
 *   for it, unless it is a plan's. Once a call has completed on this rank, the others can complete
 *   it without further pexch calls here.
 * - Collective calls are made by every rank of the context, in the same order. Local calls involve
 *   no other rank.
 * - An error in one rank's own arguments to a create call, a reduction or a collective call on an
 *   any-to-any channel reaches every rank, at completion, and the handle stays usable. On a
 *   neighbour channel or a plan it reaches that rank's destinations. A call that fails on a NULL
 *   handle or with PEXCH_ERR_STATE tells no other rank, starts nothing and leaves *request NULL.
 *   An error found while data moves is reported on the rank that finds it.
 * - PEXCH_ERR_TIMEOUT and PEXCH_ERR_MPI break the context: later calls give PEXCH_ERR_STATE, lent
 *   data stays lent, and destroying it does not wait. PEXCH_ERR_MEMORY breaks it too, if a rank
 *   has too little left even to take part, and so does a deadlock that PEXCH_CHECK finds; the other
 *   ranks are told.
 * - A create call that fails sets its result to NULL.
 * - Destroy calls accept NULL and are safe after MPI_Finalize. Those of channels and plans are
 *   local, and may follow their context's; an open request must still be completed.
 * - One thread at a time may use a context and what was made from it. Below MPI_THREAD_MULTIPLE, a
 *   thread that waits or tests uses every context that has an open request.
 */
#ifndef PEXCH_H
#define PEXCH_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Handles and errors ---- */

/* A private communicator and its settings. */
typedef struct pexch_context pexch_context;
/* One call site of exchanges of unknown size. */
typedef struct pexch_channel pexch_channel;
/* One fixed pattern of copies: a halo, shared ids, a transpose or a repartition. */
typedef struct pexch_plan pexch_plan;
/* An operation under way. */
typedef struct pexch_request pexch_request;

/* What every call that can fail returns. */
typedef enum pexch_status {
    PEXCH_OK = 0,
    PEXCH_ERR_ARGUMENT,
    PEXCH_ERR_CONFIG,   /* a malformed setting */
    PEXCH_ERR_MISMATCH, /* ranks disagree: on a size, an element size, a root, a call */
    PEXCH_ERR_STATE,    /* e.g. a second exchange on a channel that is busy */
    PEXCH_ERR_MEMORY,
    PEXCH_ERR_TIMEOUT,
    PEXCH_ERR_MPI,
    PEXCH_ERR_DEVICE /* a GPU's driver has failed a call */
} pexch_status;

/* Local. This thread's last failure as a sentence: the call, the ranks, the values. The text is
 * valid until the thread's next failure. */
const char *pexch_last_error(void);

/* Local. The release of the library in use, as "major.minor.patch". */
const char *pexch_version(void);

/* ---- Context ---- */

/* Collective over comm. pexch works on a duplicate, and sends nothing on comm. options is NULL or a
 * list such as "max_comms_size=1M,algorithm=nbx"; the environment overrides it, and rank 0's values
 * hold everywhere. A malformed value on any rank is PEXCH_ERR_CONFIG on all. MPI_COMM_NULL gives a
 * context on which every call succeeds and nothing moves. */
pexch_status pexch_context_create(MPI_Comm comm, const char *options, pexch_context **context);

/* Collective. Finishes the open requests, and writes the statistics and the trace if they were
 * asked for. MPI_Finalize does the same for a context that is still alive, unless it was made at
 * the same time as another thread's, or before MPI_Init from a session: those must be destroyed. */
void pexch_context_destroy(pexch_context *context);

/* Collective, and the context's last such call. Does the waiting of pexch_context_destroy, for a
 * caller that cannot block there. Once it has completed, destroying waits for no other rank, unless
 * there are statistics or a trace to write. */
pexch_status pexch_context_drain(pexch_context *context, pexch_request **request);

/* One row of the table of settings. */
typedef struct pexch_setting {
    const char *name;          /* as in options: "max_comms_size" */
    const char *variable;      /* in the environment: "PEXCH_MAX_COMMS_SIZE" */
    const char *value;         /* in force in the context, and valid as long as that is */
    const char *default_value; /* empty where the default is no file */
    const char *choices;       /* the words that it takes, as "auto|off"; else empty */
    const char *help;
} pexch_setting;

/* Local. Fills in the setting at index, from 0; false once index is past the last. */
bool pexch_context_setting(const pexch_context *context, size_t index, pexch_setting *setting);

/* Local. Advances every open request of the context once, without waiting. When *request is over,
 * sets it to NULL and returns its status. A NULL *request is done. Under PEXCH_TIMEOUT, a loop of
 * tests times out as a wait does. */
pexch_status pexch_test(pexch_request **request, bool *done);

/* Advances every open request of the context until *request is over, sets it to NULL and returns
 * its status. A NULL *request is done. */
pexch_status pexch_wait(pexch_request **request);

/* Waits until one of the requests is over, and completes it as pexch_wait does. *index gets its
 * position: the lowest if several are over, or n_requests if all are NULL. The requests may belong
 * to different contexts, all of which advance. */
pexch_status pexch_wait_any(pexch_request **requests, size_t n_requests, size_t *index);

/* ---- The core: both sides know the sizes ---- */

/* Elements to send to a rank, or received from it. */
typedef struct pexch_message {
    int rank;
    const void *data;
    size_t count;
} pexch_message;

/* Room for exactly count elements from a rank. */
typedef struct pexch_slot {
    int rank;
    void *data;
    size_t count;
} pexch_slot;

/* Involves only the ranks named; entries pair up in order per source, destination and tag (any int
 * from 0). Unequal sizes are PEXCH_ERR_MISMATCH at the receiver, whose slot is left alone, and the
 * sender completes. As with MPI_Send, a send may not complete before its receive has started. A
 * call with a negative tag fails; so that the ranks it names do not hang, it still pairs with each
 * one's oldest entry of any tag.
 *
 * A list may be in any order, and may name a rank several times, the caller's own too. An entry of
 * count 0 is the same as no entry. */
pexch_status pexch_exchange_buf(pexch_context *context, const pexch_message *sends, size_t n_sends,
                                const pexch_slot *recvs, size_t n_recvs, size_t elem_size, int tag,
                                pexch_request **request);

/* ---- Channels: only the sender knows ---- */

/* Collective. Makes an any-to-any channel, on which any rank may send to any. name (may be NULL) is
 * copied, and labels statistics and errors. */
pexch_status pexch_channel_create(pexch_context *context, const char *name,
                                  pexch_channel **channel);

/* Collective. Makes a neighbour channel, which sends only to the ranks listed and to the caller. A
 * rank may be listed twice. The channel finds its sources once, waits only for sources and
 * destinations, and offers exchange and flush, not the collectives of unknown size. Under
 * PEXCH_CHECK it waits for all ranks, to compare calls. */
pexch_status pexch_channel_create_neighbors(pexch_context *context, const char *name,
                                            const int *destinations, size_t n_destinations,
                                            pexch_channel **channel);

/* Local. Frees the channel, with its received messages and unsent streams. */
void pexch_channel_destroy(pexch_channel *channel);

/* Collective. Delivers each message; receivers read theirs with pexch_received. One operation at a
 * time per channel; any number of channels at once, completed in any order. A message with another
 * element size than its receiver's is PEXCH_ERR_MISMATCH there.
 *
 * sends may be in any order and may name the caller; an entry of count 0 is the same as no entry.
 * Only on a neighbour channel may it name a rank several times: those messages arrive apart, in the
 * order listed. */
pexch_status pexch_exchange(pexch_channel *channel, const pexch_message *sends, size_t n_sends,
                            size_t elem_size, pexch_request **request);

/* Collective. As pexch_exchange, where data holds counts[0] elements for rank 0, then counts[1] for
 * rank 1, and so on. */
pexch_status pexch_exchange_dense(pexch_channel *channel, const void *data, const size_t *counts,
                                  size_t elem_size, pexch_request **request);

/* Collective. As pexch_exchange, but sends only the counts: received messages have NULL data. */
pexch_status pexch_exchange_sizes(pexch_channel *channel, const pexch_message *sends,
                                  size_t n_sends, pexch_request **request);

/* Local. Copies bytes to the end of the stream for rank. A channel has one growing stream per
 * destination, which starts aligned as by malloc and has no padding. Bytes appended during a
 * flush go with the next flush. A failure leaves the stream as it was. */
pexch_status pexch_append(pexch_channel *channel, int rank, const void *data, size_t bytes);

/* Local. Extends the stream for rank and lets the caller write in place, which inside a node is
 * where the receiver will read. *space is valid until the next append, reserve or flush. */
pexch_status pexch_reserve(pexch_channel *channel, int rank, size_t bytes, void **space);

/* Local. Takes bytes off the end of the stream for rank, as when less was written than reserved.
 * More than the stream holds is PEXCH_ERR_ARGUMENT, and changes nothing. */
pexch_status pexch_unreserve(pexch_channel *channel, int rank, size_t bytes);

/* Collective. Exchanges the streams, and empties them. Received counts are in bytes. */
pexch_status pexch_flush(pexch_channel *channel, pexch_request **request);

/* Local. What the last completed operation delivered: the non-empty messages by ascending source,
 * aligned as by malloc, read-only, valid until this rank's next collective call or pexch_recv on
 * the channel, whatever their sender does. They may be passed to that call as data to send.
 * Returns their number, which is 0 after a failed operation; messages may be NULL. */
size_t pexch_received(const pexch_channel *channel, const pexch_message **messages);

/* Local. The first message from one rank; count 0 if it sent none. */
pexch_message pexch_received_from(const pexch_channel *channel, int rank);

/* Local. Copies the received messages, in rank order, into data, which has room for capacity
 * elements. *count (may be NULL) gets their total, even when too little room makes the call fail
 * with PEXCH_ERR_ARGUMENT and copy nothing. NULL data with capacity 0 only asks for the total. */
pexch_status pexch_received_copy(const pexch_channel *channel, void *data, size_t capacity,
                                 size_t *count);

/* Collective. Whether any rank sent anything, to itself too, in the exchange or flush that just
 * completed on this any-to-any channel. The answer came with the exchange: only under
 * algorithm=nbx does this call communicate. The received messages stay valid. */
pexch_status pexch_any_sent(pexch_channel *channel, bool *any);

/* Local. The name of the algorithm that ran the channel's last exchange, or "none". *reason (may be
 * NULL) says why. Both texts are constants. */
const char *pexch_channel_algorithm(const pexch_channel *channel, const char **reason);

/* ---- Collectives of unknown size ---- */

/* Collective. Every rank, the root too, receives the root's data as a message from root. data and
 * count are ignored elsewhere. Ranks that differ in root or elem_size get PEXCH_ERR_MISMATCH, here
 * and in the calls below. */
pexch_status pexch_bcast(pexch_channel *channel, int root, const void *data, size_t count,
                         size_t elem_size, pexch_request **request);

/* Collective. Each rank receives the message that the root lists for it. sends is ignored
 * elsewhere. */
pexch_status pexch_scatter(pexch_channel *channel, int root, const pexch_message *sends,
                           size_t n_sends, size_t elem_size, pexch_request **request);

/* Collective. The root receives every rank's data, its own too, as one message each. */
pexch_status pexch_gather(pexch_channel *channel, int root, const void *data, size_t count,
                          size_t elem_size, pexch_request **request);

/* Collective. Every rank receives every rank's data, as one message each. */
pexch_status pexch_allgather(pexch_channel *channel, const void *data, size_t count,
                             size_t elem_size, pexch_request **request);

/* Collective. Delivers what pexch_allgather would, but sends only each element's low-order bytes
 * that differ from the last such call on the channel, which keeps a copy of the whole vector.
 * *sent_bytes (may be NULL) gets the size of what this rank's slice was encoded to. */
pexch_status pexch_allgather_changes(pexch_channel *channel, const void *data, size_t count,
                                     size_t elem_size, size_t *sent_bytes, pexch_request **request);

/* One step of a fan-in: sender's bytes are merged into receiver's. */
typedef struct pexch_step {
    int receiver, sender;
} pexch_step;

/* Merges a receiver's bytes with a sender's into out, and returns the size of the result. If that
 * exceeds capacity, out is discarded and the function is called again with enough room. It must
 * not call pexch on its own context, or on one that is in a call. */
typedef size_t pexch_merge(const void *own, size_t own_bytes, const void *incoming,
                           size_t incoming_bytes, void *out, size_t capacity, void *user);

/* Collective, with the same steps everywhere. Merges the ranks' data along the steps, in their
 * order on each rank; ranks outside the path contribute nothing. The root receives the result as a
 * message from the last receiver, or its own data if there are no steps. A path in which a rank
 * acts after it has sent, or that does not end on one rank, is PEXCH_ERR_ARGUMENT everywhere. */
pexch_status pexch_fan_in(pexch_channel *channel, int root, const pexch_step *steps, size_t n_steps,
                          const void *data, size_t bytes, pexch_merge *merge, void *user,
                          pexch_request **request);

/* The source of a pexch_recv that takes any sender. */
#define PEXCH_ANY_RANK (-1)

/* Sends one message, which may be empty, to a pexch_recv with the same tag (any int from 0) on
 * rank. Messages with one source and tag arrive in order. As with MPI_Send, it may not complete
 * before that receive has started. Bad data or a bad element size fails that receive too. */
pexch_status pexch_send(pexch_context *context, int rank, const void *data, size_t count,
                        size_t elem_size, int tag, pexch_request **request);

/* Receives one message of unknown size from rank, or from PEXCH_ANY_RANK, to be read with
 * pexch_received. *source (may be NULL) gets the sender on success. A call with a bad argument
 * leaves the message for the next. */
pexch_status pexch_recv(pexch_channel *channel, int rank, size_t elem_size, int tag, int *source,
                        pexch_request **request);

/* ---- Reductions ---- */

/* The type of a value. PEXCH_BYTE has no arithmetic; PEXCH_BOOL is C's bool. No type is 0, so one
 * that was forgotten is PEXCH_ERR_ARGUMENT. */
typedef enum pexch_type {
    PEXCH_BYTE = 1,
    PEXCH_INT32,
    PEXCH_INT64,
    PEXCH_UINT64,
    PEXCH_FLOAT,
    PEXCH_DOUBLE,
    PEXCH_LONG_DOUBLE,
    PEXCH_BOOL
} pexch_type;

/* How values combine. Integer sums and products wrap; a NaN wins a minimum or maximum. The logical
 * PEXCH_LAND and PEXCH_LOR give 0 or 1. They take integers and PEXCH_BOOL, which takes no other op.
 * Any other pairing is PEXCH_ERR_ARGUMENT. */
typedef enum pexch_op {
    PEXCH_SUM,
    PEXCH_MIN,
    PEXCH_MAX,
    PEXCH_PROD,
    PEXCH_LAND,
    PEXCH_LOR
} pexch_op;

/* Collective. Combines the ranks' arrays element by element; in == out works in place. Every rank
 * gets the same bits, as does a run with the same ranks and settings. Ranks that differ in count,
 * type or op get PEXCH_ERR_MISMATCH. */
pexch_status pexch_allreduce(pexch_context *context, const void *in, void *out, size_t count,
                             pexch_type type, pexch_op op, pexch_request **request);

/* Collective. As pexch_allreduce, but out is ignored away from the root. */
pexch_status pexch_reduce(pexch_context *context, int root, const void *in, void *out, size_t count,
                          pexch_type type, pexch_op op, pexch_request **request);

/* Collective. As pexch_allreduce with PEXCH_MIN or PEXCH_MAX, where each value has a location: any
 * number, such as a rank or a cell's id. out_locations gets those of the winners. Among equal
 * values, and among NaNs, the lowest location wins; -0 is less than +0. Either pair of arrays works
 * in place. */
pexch_status pexch_allreduce_located(pexch_context *context, const void *in,
                                     const int64_t *in_locations, void *out, int64_t *out_locations,
                                     size_t count, pexch_type type, pexch_op op,
                                     pexch_request **request);

/* Sets out[i] to the combination of left[i] and right[i], for count elements: any stretch of the
 * arrays. left stands for lower ranks than right. The function must be associative, but need not be
 * commutative. out may be the same array as left or as right, so read both elements before writing
 * the result. It runs inside any call that advances the context's requests, and must not call pexch
 * on that context, or on one that is in a call. */
typedef void pexch_combiner(const void *left, const void *right, void *out, size_t count,
                            void *user);

/* Collective. As pexch_allreduce, for elements of any size that the caller's function combines in
 * rank order. Every rank must pass an equivalent function; all get the same bits if its results
 * depend on the two elements alone. user must stay valid until completion. */
pexch_status pexch_allreduce_with(pexch_context *context, const void *in, void *out, size_t count,
                                  size_t elem_size, pexch_combiner *combine, void *user,
                                  pexch_request **request);

/* One array of a nested reduction. */
typedef struct pexch_array {
    const void *in;
    void *out;
    size_t count;
} pexch_array;

/* Collective. pexch_allreduce of a list of arrays as one operation. Ranks whose lists differ in
 * shape get PEXCH_ERR_MISMATCH. */
pexch_status pexch_allreduce_nested(pexch_context *context, const pexch_array *arrays,
                                    size_t n_arrays, pexch_type type, pexch_op op,
                                    pexch_request **request);

/* Collective. As pexch_allreduce_nested, but each out is ignored away from the root. */
pexch_status pexch_reduce_nested(pexch_context *context, int root, const pexch_array *arrays,
                                 size_t n_arrays, pexch_type type, pexch_op op,
                                 pexch_request **request);

/* Collective. out gets the sum of in over the lower ranks, element by element: zeros on rank 0.
 * in == out works in place. */
pexch_status pexch_prefix_sum(pexch_context *context, const void *in, void *out, size_t count,
                              pexch_type type, pexch_request **request);

/* Collective. values holds the count terms of the first sum, then those of the second, and so on
 * for n_sums sums; count may differ between ranks. sums[k] is the correctly rounded sum of all
 * ranks' terms for sum k: the same bits for any partition. */
pexch_status pexch_sum_exact(pexch_context *context, const double *values, size_t count,
                             size_t n_sums, double *sums, pexch_request **request);

/* Collective. Completes once every rank has started it. */
pexch_status pexch_barrier(pexch_context *context, pexch_request **request);

/* ---- Plans: the pattern is fixed ---- */

/* A field flag: values change sign where an index list says so, as face fluxes do. */
#define PEXCH_FIELD_ORIENTED 1u

/* A field flag: the components lie in separate planes, as in Fortran's q(i, j, k, variable). stride
 * is then the distance from one plane to the next, in values. If it is 0, a plane has the size of
 * the block's array, or on a plan without a grid, the field's length. */
#define PEXCH_FIELD_PLANAR 2u

/* The values lie on the faces across this axis, so the array is one longer there than the block's
 * array of cells, and entry i is the low face of cell i. Several axes give edges and vertices. The
 * faces of a block's own cells are left alone, those that it shares too. Any other face that bounds
 * a ghost cell is filled from the block that owns that cell. pexch_plan_accumulate refuses such a
 * field; pexch_plan_combine takes it. */
#define PEXCH_FIELD_STAGGERED(axis) (0x100u << (axis))

/* Moves only the nearest 1 to 255 ghost layers. The array is as it would be without the flag. */
#define PEXCH_FIELD_DEPTH(layers) ((unsigned)(layers) << 16)

/* On a grid plan, leaves alone every ghost that lies beyond the low side of its block on this axis,
 * edges and corners too. Nothing is sent for them. The array is as it would be without the flag.
 * Axis 6 gives an unknown flag. */
#define PEXCH_FIELD_SKIP_LOW(axis) ((0x104u << (axis)) & 0xc0fcu)

/* The same for the high side. */
#define PEXCH_FIELD_SKIP_HIGH(axis) (0x2000000u << (axis))

/* A field flag: data is in CUDA device or managed memory. It concerns this rank alone: one call may
 * mix host and device fields, from and to may differ, and so may ranks. The result has the bits
 * that it would have on the host. Host memory, or a machine without a driver, is
 * PEXCH_ERR_ARGUMENT. */
#define PEXCH_FIELD_DEVICE 0x8000u

/* One array that a plan moves. */
typedef struct pexch_field {
    void *data;
    pexch_type type;
    unsigned flags;    /* 0 for a plain field */
    size_t components; /* values that lie together at each index */
    size_t stride;     /* values from one index to the next; 0 is components */
    size_t length;     /* indices in the array, checked against the plan; 0 is unchecked */
} pexch_field;

/* Collective. Global ids run through the ranks in order, n_owned each. A local array holds the
 * owned entries, then the ghosts in the order given. A ghost id may repeat, and may be one that the
 * caller owns. An id that nobody owns is PEXCH_ERR_ARGUMENT. No create call keeps its arguments. */
pexch_status pexch_plan_create_ghosts(pexch_context *context, const char *name, size_t n_owned,
                                      const int64_t *ghost_ids, size_t n_ghosts, pexch_plan **plan);

/* Collective. As pexch_plan_create_ghosts, where entry i has the arbitrary id owned_ids[i]. An id
 * that is owned twice is PEXCH_ERR_ARGUMENT. */
pexch_status pexch_plan_create_ids(pexch_context *context, const char *name,
                                   const int64_t *owned_ids, size_t n_owned,
                                   const int64_t *ghost_ids, size_t n_ghosts, pexch_plan **plan);

/* Local indices that go to one rank, or that are filled from it. */
typedef struct pexch_index_list {
    int rank;
    const int64_t *indices;
    const bool *flips; /* NULL, or per index: negate oriented fields on this side */
    size_t count;
} pexch_index_list;

/* Collective. Entry k of this rank's send list for r fills entry k of r's receive list for this
 * rank. A rank appears at most once among sends and once among recvs, and may be the caller. Lists
 * of unequal length are PEXCH_ERR_MISMATCH on every rank. */
pexch_status pexch_plan_create_lists(pexch_context *context, const char *name,
                                     const pexch_index_list *sends, size_t n_sends,
                                     const pexch_index_list *recvs, size_t n_recvs,
                                     pexch_plan **plan);

/* The most axes of a grid. */
#define PEXCH_MAX_DIMS 6
/* A grid flag: leave edge and corner ghosts alone. */
#define PEXCH_GRID_FACES_ONLY 1u

/* A structured grid, the same on every rank. */
typedef struct pexch_grid {
    int dims;       /* axis 0 is contiguous in memory */
    unsigned flags; /* 0 fills faces, edges and corners */
    int64_t extent[PEXCH_MAX_DIMS];
    int ghost_low[PEXCH_MAX_DIMS], ghost_high[PEXCH_MAX_DIMS];
    bool periodic[PEXCH_MAX_DIMS];
} pexch_grid;

/* A box of a grid's cells, and the array that holds it. */
typedef struct pexch_block {
    int64_t start[PEXCH_MAX_DIMS], extent[PEXCH_MAX_DIMS]; /* the cells owned, in the grid */
    /* For a padded array: its size, and where the first owned cell lies in it. Where allocated
     * is 0 the axis holds just ghost_low, extent, ghost_high, and origin must be 0 or ghost_low. */
    int64_t allocated[PEXCH_MAX_DIMS], origin[PEXCH_MAX_DIMS];
} pexch_block;

/* Local. The unpadded block of rank in a balanced Cartesian split of the grid among n_ranks. With
 * more ranks than cells, some blocks are empty; a plan accepts those. */
pexch_status pexch_grid_split(const pexch_grid *grid, int n_ranks, int rank, pexch_block *block);

/* Collective. Each rank owns any number of disjoint blocks of the grid. Padding, and a ghost cell
 * that no block owns, are left alone. */
pexch_status pexch_plan_create_grid(pexch_context *context, const char *name,
                                    const pexch_grid *grid, const pexch_block *blocks,
                                    size_t n_blocks, pexch_plan **plan);

/* Local. Frees the plan. */
void pexch_plan_destroy(pexch_plan *plan);

/* Called by every rank, waiting only for neighbours. Copies owners to ghosts: meanwhile owned
 * entries may be read, and written where nobody holds a ghost of them. One run at a time per plan;
 * different plans may start in any order. With several blocks, fields holds n_fields entries for
 * the first block, then n_fields for the second, and so on. */
pexch_status pexch_plan_update(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                               pexch_request **request);

/* Called as pexch_plan_update is. Combines ghosts into owners at completion, in a fixed order, and
 * leaves the ghosts as they are. */
pexch_status pexch_plan_accumulate(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                   pexch_op op, pexch_request **request);

/* ---- Entries that several ranks share, with no owner ---- */

/* Collective. Entry i is a copy of ids[i]. An id may occur any number of times, on one rank too. An
 * entry with a negative id takes no part. */
pexch_status pexch_plan_create_shared(pexch_context *context, const char *name, const int64_t *ids,
                                      size_t n_ids, pexch_plan **plan);

/* Called as pexch_plan_update is. Every copy of an id gets the combination of all its copies: the
 * same bits in each, and in every run with the same partition. On a grid plan the same holds for
 * the copies of a cell, or of a staggered field's face, edge or vertex: owned, shared by blocks,
 * ghost or periodic. Entries that neither are nor bound a cell that some block owns take no part,
 * nor do ghosts that the grid's or the field's flags leave alone. */
pexch_status pexch_plan_combine(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                pexch_op op, pexch_request **request);

/* ---- From one distribution to another ---- */

/* The blocks of a grid that a rank holds, and how their arrays lie in memory. A block's start,
 * extent, allocated and origin are indexed by the grid's axes, whatever the order. */
typedef struct pexch_layout {
    const pexch_block *blocks;
    size_t n_blocks;
    int order[PEXCH_MAX_DIMS]; /* the axes, the contiguous one first; all 0 means 0, 1, 2, ... */
} pexch_layout;

/* Local. As pexch_grid_split, with parts[axis] pieces along each axis: 1 keeps it whole, as in a
 * pencil or slab, and 0 lets pexch choose. */
pexch_status pexch_grid_split_into(const pexch_grid *grid, const int *parts, int n_ranks, int rank,
                                   pexch_block *block);

/* Collective. Moves each cell from the block that holds it in from to the one that holds it in to.
 * Ghosts, padding and cells that from does not hold are left alone. */
pexch_status pexch_plan_create_transpose(pexch_context *context, const char *name,
                                         const pexch_grid *grid, const pexch_layout *from,
                                         const pexch_layout *to, pexch_plan **plan);

/* Collective. Entry j of the new array gets the entry, on any rank, whose id is to_ids[j]. Ids may
 * repeat in to_ids. One that from_ids lacks or has twice is PEXCH_ERR_ARGUMENT. */
pexch_status pexch_plan_create_repartition(pexch_context *context, const char *name,
                                           const int64_t *from_ids, size_t n_from,
                                           const int64_t *to_ids, size_t n_to, pexch_plan **plan);

/* Called as pexch_plan_update is, on a transpose, a repartition or a plan of index lists. Copies
 * the arrays of from into those of to. They may overlap in any way: the result is as if from had
 * been read first. Each list holds n_fields entries for each block of its side. */
pexch_status pexch_plan_forward(pexch_plan *plan, const pexch_field *from, const pexch_field *to,
                                size_t n_fields, pexch_request **request);

/* The reverse of pexch_plan_forward: copies the arrays of to into those of from. An entry that
 * forward copies to several places gets the value of one of them, always the same one. */
pexch_status pexch_plan_backward(pexch_plan *plan, const pexch_field *to, const pexch_field *from,
                                 size_t n_fields, pexch_request **request);

/* As pexch_plan_backward, but combines each entry of to into the entry of from that forward would
 * copy it from, in a fixed order. from's own values take part, and to is left as it is. */
pexch_status pexch_plan_accumulate_backward(pexch_plan *plan, const pexch_field *to,
                                            const pexch_field *from, size_t n_fields, pexch_op op,
                                            pexch_request **request);

/* ---- Fields on a GPU ---- */

/* Local. stream is a cudaStream_t or CUstream of the fields' CUDA context. From now on a run reads
 * its device fields after the work that is on that stream at its start, and work put there after
 * its completion sees the results. A plan without a stream, or with NULL, waits for all of the
 * device's work, and has finished its own at completion. PEXCH_ERR_STATE while a run is open. */
pexch_status pexch_plan_set_stream(pexch_plan *plan, void *stream);

/* Whether this process can use PEXCH_FIELD_DEVICE. */
typedef enum pexch_device_support {
    PEXCH_DEVICE_NOT_BUILT, /* this library has no kernel */
    PEXCH_DEVICE_NO_DRIVER, /* there is no CUDA driver, or it finds no GPU */
    PEXCH_DEVICE_READY
} pexch_device_support;

/* Local. Loads and starts the driver to find out. Unless it is ready, pexch_last_error says why. */
pexch_device_support pexch_query_device_support(void);

/* ---- Sparse matrices ---- */

/* Consecutive rows of a matrix in compressed sparse row form; all of them for a whole matrix. */
typedef struct pexch_csr {
    int64_t global_rows, global_columns;
    int64_t first_row, n_rows;
    int64_t *row_start; /* n_rows + 1 positions in columns and values, from 0 */
    int64_t *columns;   /* global ids */
    double *values;
} pexch_csr;

/* Local. Where rank's share of rows starts: floor(rows * rank / n_ranks), without overflow. rank
 * may be n_ranks, for the end. -1 if an argument is out of range. */
int64_t pexch_csr_first_row(int64_t rows, int n_ranks, int rank);

/* Collective. Gives each rank its share of the root's whole matrix, in new arrays that
 * pexch_csr_free releases. whole is ignored elsewhere. A malformed matrix is PEXCH_ERR_ARGUMENT on
 * every rank, here and in the calls below. */
pexch_status pexch_csr_scatter(pexch_context *context, int root, const pexch_csr *whole,
                               pexch_csr *part);

/* Collective. Joins the parts, which follow each other in rank order, on the root, in new arrays
 * that pexch_csr_free releases. whole is ignored elsewhere. */
pexch_status pexch_csr_gather(pexch_context *context, int root, const pexch_csr *part,
                              pexch_csr *whole);

/* Local. Releases the arrays that scatter or gather made, and zeroes the matrix. Accepts NULL. */
void pexch_csr_free(pexch_csr *matrix);

/* Collective. Makes the plan that a product y = A x needs. x is split as the rows are if the matrix
 * is square, and else by pexch_csr_first_row of its columns; a local x holds the owned entries,
 * then *n_ghosts ghosts. local_columns gets, for each entry of part, its index in that array; it
 * may be part->columns. */
pexch_status pexch_plan_create_csr(pexch_context *context, const char *name, const pexch_csr *part,
                                   int64_t *local_columns, size_t *n_ghosts, pexch_plan **plan);

/* ---- Statistics ---- */

/* What one rank did on a channel or plan since its creation or last reset. Messages and bytes are
 * those sent, the protocol's own messages included. Times stay 0 unless PEXCH_STATS is set. */
typedef struct pexch_stats {
    uint64_t calls;
    uint64_t self_messages, self_bytes;
    uint64_t shm_messages, shm_bytes;
    uint64_t mpi_messages, mpi_bytes;
    double pack_seconds, post_seconds, wait_seconds, unpack_seconds;
    char algorithms[96]; /* the names of those that ran, with commas between */
} pexch_stats;

/* Local. Reads a channel's figures. */
pexch_status pexch_channel_stats(const pexch_channel *channel, pexch_stats *stats);

/* Local. Reads a plan's figures. */
pexch_status pexch_plan_stats(const pexch_plan *plan, pexch_stats *stats);

/* Local. Zeroes the figures of the context's calls, channels and plans, as after a warm-up. */
pexch_status pexch_context_reset_stats(pexch_context *context);

/* Local. Adds to the trace, if there is one, messages that this rank sent by other means, as its
 * part of a round of known sizes. Counts are in bytes, and data is ignored. everywhere says that
 * every rank records this round, perhaps with no sends, which keeps their later rounds aligned. */
pexch_status pexch_context_record(pexch_context *context, const char *name,
                                  const pexch_message *sends, size_t n_sends, bool everywhere);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
