/* The calls that run a plan. Each finds its schedule in the plan's cache, or compiles one. */
#include "context/arguments.h"
#include "context/deadlock.h"
#include "context/trace.h"
#include "plan/fields.h"
#include "plan/placement.h"
#include "schedule/run.h"

/* Solvers change their lists of fields from call to call. */
enum { MOST_SCHEDULES = PX_MOST_NUMBERS };

typedef enum call_kind {
    UPDATE,
    ACCUMULATE,
    COMBINE,
    FORWARD,
    BACKWARD,
    ACCUMULATE_BACKWARD,
    N_CALL_KINDS
} call_kind;

static const struct {
    unsigned purposes; /* a bit for each that the call takes */
    px_side from;
    bool has_op, has_two_lists;
} kinds[] = {
    [UPDATE] = {1 << PX_HALO | 1 << PX_GRID | 1 << PX_INDEX_LISTS, PX_OWNER, false, false},
    [ACCUMULATE] = {1 << PX_HALO | 1 << PX_GRID | 1 << PX_INDEX_LISTS, PX_GHOST, true, false},
    [COMBINE] = {1 << PX_SHARED_IDS | 1 << PX_GRID, PX_OWNER, true, false},
    [FORWARD] = {1 << PX_REDISTRIBUTION | 1 << PX_INDEX_LISTS, PX_OWNER, false, true},
    [BACKWARD] = {1 << PX_REDISTRIBUTION | 1 << PX_INDEX_LISTS, PX_GHOST, false, true},
    [ACCUMULATE_BACKWARD] = {1 << PX_REDISTRIBUTION | 1 << PX_INDEX_LISTS, PX_GHOST, true, true},
};

typedef struct arguments {
    call_kind kind;
    pexch_op op;
    const pexch_field *lists[2]; /* from and to; or all fields, and NULL */
    size_t n_fields;
    pexch_request **request;
} arguments;

PX_INLINE uint64_t key_of(const arguments *given)
{
    return (uint64_t)(unsigned)given->op * N_CALL_KINDS + given->kind;
}

/* Whether a list's fields are these arrays' but for their data, which it copies on the way. That
 * does no harm to a schedule that turns out not to fit. */
PX_INLINE bool take_data(px_schedule *schedule, px_array *array, const pexch_field *field,
                         size_t count)
{
    if (PX_UNLIKELY(!field))
        return count == 0;
    for (; count > 0; count--, field++, array++) {
        pexch_field *known = &array->field;
        if (field->type != known->type || field->flags != known->flags ||
            field->components != known->components || field->stride != known->stride ||
            field->length != known->length)
            return false;
        if (PX_LIKELY(field->data == known->data))
            continue;
        if (!field->data && array->extent > 0)
            return false;
        known->data = field->data;
        schedule->is_located = false;
    }
    return true;
}

PX_INLINE bool fits(const pexch_plan *plan, px_schedule *schedule, const arguments *given)
{
    if (schedule->job.key != key_of(given) ||
        schedule->job.is_started != (given->request != NULL) ||
        (schedule->n_fields != given->n_fields && plan->n_blocks > 0))
        return false;
    const size_t n_arrays = schedule->n_blocks * schedule->n_fields;
    if (!kinds[given->kind].has_two_lists)
        return take_data(schedule, schedule->arrays, given->lists[0], n_arrays);
    const size_t n_from = plan->n_from_blocks * schedule->n_fields;
    return take_data(schedule, schedule->arrays, given->lists[0], n_from) &&
           take_data(schedule, schedule->arrays + n_from, given->lists[1], n_arrays - n_from);
}

static void check_call(pexch_request *request, const pexch_plan *plan, const arguments *given)
{
    static const char *const uses[] = {
        [PX_HALO] = "a halo, for pexch_plan_update and pexch_plan_accumulate",
        [PX_GRID] =
            "a grid's halo, for pexch_plan_update, pexch_plan_accumulate and pexch_plan_combine",
        [PX_INDEX_LISTS] = "made of index lists, for every call but pexch_plan_combine",
        [PX_REDISTRIBUTION] =
            ("a transpose or repartition, for pexch_plan_forward, pexch_plan_backward and "
             "pexch_plan_accumulate_backward"),
        [PX_SHARED_IDS] = "made of shared ids, for pexch_plan_combine"};
    if (!(kinds[given->kind].purposes >> plan->purpose & 1))
        px_fail(request, PEXCH_ERR_ARGUMENT, "this is the wrong kind of plan: it is %s",
                uses[plan->purpose]);
    if (!px_op_valid(given->op))
        px_fail(request, PEXCH_ERR_ARGUMENT, "operation %d is unknown", (int)given->op);
}

/* Under PEXCH_CHECK distant neighbours always take part, so that other calls are found. */
static bool is_with_all(const pexch_plan *plan, const arguments *given)
{
    return given->kind == COMBINE || plan->handle.context->engine.settings.check;
}

static px_job job_of(const pexch_plan *plan, const arguments *given)
{
    const call_kind kind = given->kind;
    return (px_job){.key = key_of(given),
                    .is_started = given->request,
                    .from = kinds[kind].from,
                    .op = given->op,
                    .accumulates = kinds[kind].has_op && kind != COMBINE,
                    .only_copies = !kinds[kind].has_op,
                    .is_redistribution = plan->purpose == PX_REDISTRIBUTION,
                    .has_two_lists = kinds[kind].has_two_lists,
                    .has_one_array = plan->purpose == PX_INDEX_LISTS && !kinds[kind].has_two_lists,
                    .n_threads = plan->n_threads,
                    .n_blocks = plan->n_blocks,
                    .n_neighbors = plan->neighborhood.n_neighbors,
                    .is_with_all = is_with_all(plan, given),
                    .plain = &plan->pattern,
                    .most_entries = plan->most_entries,
                    .most_neighbors = plan->most_neighbors};
}

/* A schedule with the caller's fields, unchecked. If NULL, the request has failed. */
static px_schedule *list_arrays(pexch_request *request, const pexch_plan *plan,
                                const arguments *given)
{
    const px_job job = job_of(plan, given);
    const bool has_two_lists = kinds[given->kind].has_two_lists;
    const size_t n_blocks = job.has_one_array ? 1 : plan->n_blocks,
                 n_fields = n_blocks ? given->n_fields : 0;
    const size_t n_first = has_two_lists ? plan->n_from_blocks : n_blocks,
                 counts[] = {n_first, n_blocks - n_first};
    for (int i = 0; i < 2; i++)
        if (counts[i] > 0 &&
            !px_check_array(request,
                            !has_two_lists ? "fields"
                            : i            ? "to"
                                           : "from",
                            given->lists[i], n_fields, counts[i] * sizeof(pexch_field)))
            return NULL;
    px_schedule *schedule = px_schedule_new(&job, n_fields, n_blocks);
    if (!schedule) {
        px_fail(request, PEXCH_ERR_MEMORY, "no memory to list %zu fields", n_fields);
        return NULL;
    }
    px_array *array = schedule->arrays;
    for (int i = 0; i < 2; i++)
        for (size_t k = 0; k < counts[i] * n_fields; k++)
            array++->field = given->lists[i][k];
    return schedule;
}

static bool overlaps(pexch_request *request, const pexch_plan *plan, const px_schedule *schedule,
                     const arguments *given)
{
    return kinds[given->kind].has_two_lists
               ? px_fields_overlap(request, schedule, plan->n_from_blocks)
               : plan->pattern.sides_meet;
}

static px_schedule *compile(pexch_request *request, pexch_plan *plan, const arguments *given)
{
    check_call(request, plan, given);
    px_schedule *schedule = px_failed(request) ? NULL : list_arrays(request, plan, given);
    if (!schedule)
        return NULL;
    if (px_fields_check(request, plan, schedule)) {
        schedule->overlaps = overlaps(request, plan, schedule, given);
        if (px_schedule_compile(schedule, &plan->neighborhood, request->engine))
            return schedule;
        px_fail(request, PEXCH_ERR_MEMORY, "no memory for the schedule of %zu fields",
                schedule->n_fields);
    }
    px_schedule_free(schedule, request->engine);
    return NULL;
}

/* Makes the schedule the first in the cache. If NULL, the request has failed. */
static px_schedule *find_schedule(pexch_request *request, pexch_plan *plan, const arguments *given)
{
    px_schedule **at = &plan->schedules, **last = NULL, *schedule;
    size_t count = 0;
    for (; (schedule = *at); last = at, at = &schedule->next, count++)
        if (fits(plan, schedule, given) &&
            (schedule->is_located ||
             schedule->overlaps == overlaps(request, plan, schedule, given)))
            break;
    if (schedule) {
        *at = schedule->next;
    } else if (!(schedule = compile(request, plan, given))) {
        return NULL;
    } else if (count == MOST_SCHEDULES) {
        px_schedule_free(*last, request->engine);
        *last = NULL;
    }
    schedule->next = plan->schedules;
    return plan->schedules = schedule;
}

PX_COLD static void observe(pexch_request *request, const pexch_plan *plan,
                            const px_schedule *schedule)
{
    pexch_context *context = plan->handle.context;
    if (context->engine.settings.check)
        px_deadlock_count_run(request);
    if (!px_tracing(context))
        return;
    px_trace_round(context, PX_TRACE_PLAN, plan->handle.name, true);
    for (size_t i = 0; schedule && i < schedule->n_routes; i++)
        px_trace_send(context, schedule->routes[i].neighbor->rank,
                      schedule->routes[i].legs[PX_OUT].bytes);
}

/* NULL as from px_call_begin. */
static px_run *begin(px_call *call, pexch_plan *plan)
{
    if (plan && plan->run && px_call_may_resume(&plan->handle)) {
        px_call_resume(call, &plan->run->request);
        if (PX_UNLIKELY(plan->handle.context->is_observed))
            px_stats_begin_call(&plan->run->request, &plan->handle);
        return plan->run;
    }
    px_run *run = px_call_begin(call, sizeof *run);
    if (run && plan) {
        run->request.key = px_key(PX_KEY_HANDLE, plan->handle.id);
        run->neighborhood = &plan->neighborhood;
        run->device = &plan->device;
        px_call_on_finish(&run->request, px_run_finish);
        px_call_keep(&run->request);
        plan->run = run;
    }
    return run;
}

PX_INLINE pexch_status repeat(px_run *run, px_schedule *schedule, pexch_request **result)
{
    if (PX_LIKELY(px_run_repeat(run, schedule)))
        return PEXCH_OK;
    return result ? px_call_leave_open(&run->request, result) : px_call_complete(&run->request);
}

PX_ASIDE static pexch_status run_other(const char *name, pexch_plan *plan, const arguments *given)
{
    px_call call = {.name = name, .handle = (px_handle *)plan, .request = given->request};
    px_run *run = begin(&call, plan);
    if (!run || !plan)
        return call.status;
    pexch_request *request = &run->request;
    px_schedule *schedule = find_schedule(request, plan, given);
    if (schedule && schedule->steady_in == plan->neighborhood.epoch && !request->scratch &&
        (schedule->is_located || px_schedule_locate(schedule, request->engine)))
        return repeat(run, schedule, given->request);
    if (schedule && !px_check_placement(run, plan, schedule))
        schedule = NULL;
    const bool is_watched = plan->handle.context->is_observed || request->engine->settings.check;
    if (is_watched)
        observe(request, plan, schedule);
    px_run_start(run, schedule, is_with_all(plan, given), !is_watched);
    return px_call_run_to(&call, request, px_run_finish);
}

/* Most calls are the same as the last. */
PX_INLINE pexch_status run_plan(const char *name, pexch_plan *plan, arguments given)
{
    px_schedule *schedule = plan ? plan->schedules : NULL;
    if (PX_UNLIKELY(!schedule || !px_call_may_resume(&plan->handle) ||
                    !fits(plan, schedule, &given) || !schedule->is_located ||
                    schedule->steady_in != plan->neighborhood.epoch)) {
        const arguments copy = given; /* so that the original can stay in registers */
        return run_other(name, plan, &copy);
    }
    px_call_resume(&(px_call){.name = name, .handle = &plan->handle, .request = given.request},
                   &plan->run->request);
    return repeat(plan->run, schedule, given.request);
}

pexch_status pexch_plan_update(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                               pexch_request **request)
{
    return run_plan(__func__, plan, (arguments){UPDATE, 0, {fields, NULL}, n_fields, request});
}

pexch_status pexch_plan_accumulate(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                   pexch_op op, pexch_request **request)
{
    return run_plan(__func__, plan, (arguments){ACCUMULATE, op, {fields, NULL}, n_fields, request});
}

pexch_status pexch_plan_combine(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                pexch_op op, pexch_request **request)
{
    return run_plan(__func__, plan, (arguments){COMBINE, op, {fields, NULL}, n_fields, request});
}

pexch_status pexch_plan_forward(pexch_plan *plan, const pexch_field *from, const pexch_field *to,
                                size_t n_fields, pexch_request **request)
{
    return run_plan(__func__, plan, (arguments){FORWARD, 0, {from, to}, n_fields, request});
}

pexch_status pexch_plan_backward(pexch_plan *plan, const pexch_field *to, const pexch_field *from,
                                 size_t n_fields, pexch_request **request)
{
    return run_plan(__func__, plan, (arguments){BACKWARD, 0, {from, to}, n_fields, request});
}

pexch_status pexch_plan_accumulate_backward(pexch_plan *plan, const pexch_field *to,
                                            const pexch_field *from, size_t n_fields, pexch_op op,
                                            pexch_request **request)
{
    return run_plan(__func__, plan,
                    (arguments){ACCUMULATE_BACKWARD, op, {from, to}, n_fields, request});
}
