/* Several small messages in one: a bundle, or the joined contributions of a consensus. Each is a
 * record: a header, then its data, padded so that the next one can be read where it lies. */
#ifndef PX_MESSAGE_RECORD_H
#define PX_MESSAGE_RECORD_H

#include "link/buffer.h"

#include <string.h>

typedef struct px_record {
    alignas(max_align_t) int32_t rank; /* the source; in a scatter, the destination */
    uint32_t bytes;                    /* of the data behind this header */
    union {
        struct { /* in a bundle */
            int32_t destination;
            uint32_t elem_size;
        };
        uint64_t bytes_to_follow; /* in a contribution: of data that is sent after the consensus */
    };
} px_record;

static inline size_t px_record_size(const px_record *record)
{
    return sizeof *record + px_aligned(record->bytes);
}

/* Returns the number of bytes written, which is px_record_size. */
static inline size_t px_record_write(unsigned char *to, const px_record *record, const void *data)
{
    const size_t size = px_record_size(record);
    memset(to + size - alignof(max_align_t), 0, alignof(max_align_t));
    memcpy(to, record, sizeof *record);
    if (record->bytes > 0)
        memcpy(to + sizeof *record, data, record->bytes);
    return size;
}

/* The buffer's record after this one, or its first if record is NULL. NULL at the end, and for a
 * buffer that is NULL. */
static inline const px_record *px_record_next(const px_buffer *buffer, const px_record *record)
{
    if (!buffer)
        return NULL;
    const unsigned char *next =
        record ? (const unsigned char *)record + px_record_size(record) : buffer->data;
    return next < buffer->data + buffer->bytes ? (const void *)next : NULL;
}

#endif
