/* src/shm/ring.h: every message arrives once, whole and in order, and nobody waits for ever.
 *
 * CLAIM, PUBLISH, PEEK and CONSUME are the memory orders of the functions with those names.
 *
 * The reader's position also comes in the slots of the reverse ring, which is a channel here. It may
 * be older than the one that the writer has loaded. */
#include "memory.pml"

#define SLOTS 3
#define MESSAGES 8

#ifdef OVERRUN
#define ROOM (SLOTS + 1)
#else
#define ROOM SLOTS
#endif

#ifdef ANY_SEQUENCE
#define READY(slot) (sequence[slot] != 0)
#else
#define READY(slot) (sequence[slot] == position + 1)
#endif

byte sequence[SLOTS], envelope[SLOTS], body[SLOTS];
byte read;
chan reverse = [2] of { byte };

#ifdef TRUST_OLD_POSITION
#define SEEMS_FULL (position - acknowledged == ROOM)
#else
#define SEEMS_FULL (position - acknowledged >= ROOM)
#endif

#ifdef EARLY_ACKNOWLEDGEMENT
#define ACKNOWLEDGEMENT (position + 1)
#else
#define ACKNOWLEDGEMENT position
#endif

inline claim()
{
    if
    :: position == limit && SEEMS_FULL ->
        atomic { read + ROOM != position -> acknowledged = read; limit = acknowledged + ROOM }
    :: position == limit && !SEEMS_FULL -> limit = acknowledged + ROOM
    :: else
    fi
}

inline fill()
{
    envelope[position % SLOTS] = position + 1;
    body[position % SLOTS] = position + 1
}

/* The layer above may send while it still reads the slot. */
inline copy()
{
    if
    :: nfull(reverse) -> reverse ! ACKNOWLEDGEMENT
    :: true
    fi;
    seen_envelope = envelope[position % SLOTS];
    seen_body = body[position % SLOTS]
}

active proctype writer()
{
    byte position, limit, acknowledged;
    for (position : 0 .. MESSAGES - 1) {
        do
        :: reverse ? acknowledged
        :: break
        od;
        ordered(claim(), CLAIM, fill(), sequence[position % SLOTS] = position + 1, PUBLISH)
    }
}

active proctype reader()
{
    byte position, seen_envelope, seen_body;
    for (position : 0 .. MESSAGES - 1) {
        ordered(READY(position % SLOTS), PEEK, copy(), read = position + 1, CONSUME);
        assert(seen_envelope == position + 1 && seen_body == position + 1)
    }
}
