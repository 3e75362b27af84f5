/* src/link/rings.c: a sender is never left before a full ring that its reader is not reading, and
 * px_links_take_in finds every synchronous envelope that has been sent. The ring, which ring.pml
 * proves, is two counts here.
 *
 * RING and ANSWER are the memory orders of setting the bit and of clearing it. */
#include "memory.pml"

#define SLOTS 2
#define MESSAGES 7

#ifdef SILENT_WHEN_SYNCHRONOUS
#define RINGS_FOR(synchronous) false
#else
#define RINGS_FOR(synchronous) synchronous
#endif

byte published, read;
byte completed; /* the envelopes up to the last synchronous one whose send is over */
bool doorbell;

#define HAS_ROOM (published - read < SLOTS)

inline find_full()
{
#ifndef SILENT_WHEN_FULL
    if
    :: !has_rung -> doorbell = true
    :: else
    fi;
#endif
    has_rung = true
}

inline write(synchronous)
{
    if
    :: RINGS_FOR(synchronous) -> ordered(skip, acquire, published++, doorbell = true, RING)
    :: else -> published++
    fi;
#ifndef RINGS_ONCE
    has_rung = false;
#endif
    completed = (synchronous -> published : completed)
}

active proctype sender()
{
    bool has_rung;
    do
    :: published == MESSAGES -> break
    :: published < MESSAGES && HAS_ROOM -> write(false)
    :: published < MESSAGES && HAS_ROOM -> write(true)
    /* The envelope waits in the backlog, or goes over MPI. */
    :: published < MESSAGES && !HAS_ROOM && !has_rung -> find_full()
    od
}

inline read_all()
{
    for (slot : 1 .. SLOTS) {
        if
        :: read < published -> read++
        :: else -> break
        fi
    }
    slot = 0
}

inline answer()
{
    ordered(doorbell = false, ANSWER, read_all(), skip, release)
}

/* It may stop expecting anything of the ring at any time, and may take in once. */
active proctype reader()
{
    bool awaits = true, may_take_in = true;
    byte slot, due;
end:
    do
    :: awaits && read < published -> read++
    :: awaits -> awaits = false
    :: doorbell -> answer()
    :: may_take_in ->
        may_take_in = false;
        due = completed;
        if
#ifndef NO_TAKE_IN
        :: doorbell -> answer()
#endif
        :: else
        fi;
        assert(read >= due);
        due = 0
    od
}
