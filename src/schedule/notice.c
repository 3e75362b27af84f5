#include "schedule/notice.h"

#include <stdio.h>

/* A rank's own error stands; of the others', the lowest rank's, whatever the order of arrival. */
static void adopt_failure(pexch_request *request, int rank, pexch_status status, const char *text)
{
    px_error error = {.status = status, .rank = rank};
    snprintf(error.text, sizeof error.text, "%s", text);
    if (!px_failed(request) ||
        (request->error->rank != request->engine->rank && rank < request->error->rank))
        px_fail_with(request, &error);
}

void px_notice_read_slowly(px_run *run, px_neighbor *neighbor, const px_notice *notice,
                           const char *text)
{
    pexch_request *request = &run->request;
    const px_route_to *route = neighbor->now.route;
    neighbor->now.checksum = notice->layout.checksum;
    if (notice->describes)
        px_layout_learn(run->neighborhood, request->engine, neighbor, &notice->layout, text);
    if (neighbor->now.is_welcome || !route || px_engine_broken(request->engine))
        return;
    /* A neighbour that has no entries for this rank does not fail it. */
    if (notice->status != PEXCH_OK && route->is_dependent)
        adopt_failure(request, neighbor->rank, (pexch_status)notice->status, text);
    else if (notice->status == PEXCH_OK &&
             (route->is_dependent || notice->layout.bytes > 0 ||
              (request->engine->settings.check && !neighbor->is_distant)))
        px_fail(request, PEXCH_ERR_MISMATCH, "rank %d calls %s, but rank %d calls %s",
                request->engine->rank, run->schedule->text, neighbor->rank,
                px_layout_find(neighbor, notice->layout.signature)->text);
}

unsigned char *px_run_take_buffer(px_run *run, px_neighbor *neighbor, px_direction direction,
                                  size_t bytes)
{
    px_buffer **buffer = &neighbor->now.buffers[direction];
    px_buffer_release(run->request.engine, *buffer);
    if (!run->schedule->uses_device || bytes == 0)
        *buffer = px_buffer_new_private(run->request.engine, bytes);
    else /* The host itself gathers the pieces of a stream. */
        *buffer = px_device_take(
            run, neighbor, direction,
            neighbor->now.streams[direction] ? PX_PINNED : px_device_mpi_memory(run), bytes);
    run->holds_buffers = true;
    if (!*buffer)
        px_fail(&run->request, PEXCH_ERR_MEMORY, "no memory for %zu bytes %s rank %d", bytes,
                direction == PX_OUT ? "to" : "from", neighbor->rank);
    return *buffer ? (*buffer)->data : NULL;
}
