/* src/link/ring.h: every message arrives once, whole and in order, and nobody waits for ever.
 *
 * CLAIM, PUBLISH, PEEK and CONSUME are the memory orders of the functions with those names. */
#include "memory.pml"

#define SLOTS 3
#define MESSAGES 10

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

inline claim()
{
    if
    :: position == limit -> atomic { read + ROOM != position -> limit = read + ROOM }
    :: else
    fi
}

inline fill()
{
    envelope[position % SLOTS] = position + 1;
    body[position % SLOTS] = position + 1
}

inline copy()
{
    seen_envelope = envelope[position % SLOTS];
    seen_body = body[position % SLOTS]
}

active proctype writer()
{
    byte position, limit;
    for (position : 0 .. MESSAGES - 1) {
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
