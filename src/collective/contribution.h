/* Small data that travels in the consensus itself, as records in joined contributions. */
#ifndef PX_COLLECTIVE_CONTRIBUTION_H
#define PX_COLLECTIVE_CONTRIBUTION_H

#include "collective/collective.h"
#include "message/record.h"

/* Room for one contribution of records. */
typedef struct px_records {
    size_t bytes;
    alignas(max_align_t) unsigned char data[sizeof(px_record) + PX_CONTRIBUTION_BYTES];
} px_records;

/* Every rank gets the whole outcome, so the ranks share one budget. */
enum { PX_OUTCOME_BYTES = 16384 };

/* Whether every rank could put a record with this much data in its contribution. */
static inline bool px_record_fits(const px_engine *engine, size_t bytes)
{
    return bytes <= PX_CONTRIBUTION_BYTES &&
           (sizeof(px_record) + bytes) * (size_t)engine->size <= PX_OUTCOME_BYTES;
}

/* The caller knows that there is room. */
static inline void px_records_add(px_records *records, px_record record, const void *data)
{
    records->bytes += px_record_write(records->data + records->bytes, &record, data);
}

/* px_agree with a contribution of one record. If the data follows, that holds only its size. */
static inline void px_agree_on_record(pexch_request *request, const void *data, size_t bytes,
                                      bool follows, px_stage *then)
{
    px_records records;
    records.bytes = 0;
    const px_record record = {.rank = request->engine->rank,
                              .bytes = follows ? 0 : (uint32_t)bytes,
                              .bytes_to_follow = follows ? bytes : 0};
    px_records_add(&records, record, data);
    px_agree(request, &(px_contribution){.data = records.data, .bytes = records.bytes}, then);
}

/* Delivers the data that a record carries, if any, as the message from source. */
static inline void px_record_deliver(pexch_request *request, px_buffer *outcome,
                                     const px_record *record, int source)
{
    if (record->bytes > 0)
        px_deliver(request,
                   px_buffer_slice(request->engine, outcome, source, record + 1, record->bytes));
}

#endif
