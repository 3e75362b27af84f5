/* Contributions that are joined hold records: a header that names a rank, and then its data if that
 * is small. Records are padded, so that data can be read where it lies in the outcome. */
#ifndef PX_COLLECTIVE_RECORD_H
#define PX_COLLECTIVE_RECORD_H

#include "collective/collective.h"

#include <string.h>

typedef struct px_record {
    alignas(max_align_t) uint64_t bytes;
    int32_t rank;
    uint32_t follows; /* the data is not here */
} px_record;

/* Room for one contribution of records. */
typedef struct px_records {
    size_t bytes;
    alignas(max_align_t) unsigned char data[sizeof(px_record) + PX_CONTRIBUTION_BYTES];
} px_records;

/* Every rank gets the whole outcome, so the ranks share one budget. */
enum { PX_OUTCOME_BYTES = 16384 };

static inline size_t px_padded(size_t bytes)
{
    return (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

/* Whether every rank could put a record with this much data in its contribution. */
static inline bool px_record_fits(const px_engine *engine, size_t bytes)
{
    return bytes <= PX_CONTRIBUTION_BYTES &&
           (sizeof(px_record) + bytes) * (size_t)engine->size <= PX_OUTCOME_BYTES;
}

/* Appends a record; data is read unless it follows. The caller knows that there is room. */
static inline void px_records_add(px_records *records, px_record record, const void *data)
{
    unsigned char *at = records->data + records->bytes;
    const size_t carried = record.follows ? 0 : record.bytes;
    const size_t length = sizeof record + px_padded(carried);
    memset(at + length - alignof(max_align_t), 0, alignof(max_align_t));
    memcpy(at, &record, sizeof record);
    if (carried > 0)
        memcpy(at + sizeof record, data, carried);
    records->bytes += length;
}

/* px_agree with a contribution of one record. */
static inline void px_agree_on_record(pexch_request *request, const void *data, size_t bytes,
                                      bool follows, px_stage *then)
{
    px_records records;
    records.bytes = 0;
    px_records_add(&records, (px_record){bytes, request->engine->rank, follows}, data);
    px_agree(request, &(px_contribution){.data = records.data, .bytes = records.bytes}, then);
}

/* The record of the outcome that comes after record, or the first if that is NULL. */
static inline const px_record *px_record_next(const px_buffer *outcome, const px_record *record)
{
    if (!outcome)
        return NULL;
    const unsigned char *next = outcome->data;
    if (record)
        next = (const unsigned char *)(record + 1) + px_padded(record->follows ? 0 : record->bytes);
    return next < outcome->data + outcome->bytes ? (const void *)next : NULL;
}

/* Delivers the data that a record carries, if any, as the message from source. */
static inline void px_record_deliver(pexch_request *request, px_buffer *outcome,
                                     const px_record *record, int source)
{
    if (!record->follows && record->bytes > 0)
        px_deliver(request,
                   px_buffer_slice(request->engine, outcome, source, record + 1, record->bytes));
}

#endif
