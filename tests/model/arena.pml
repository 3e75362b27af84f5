/* src/shm/arena.h and shared.h: a reader sees the message that it was lent, however late it looks, and every
 * block comes back. A retired block loses its pages only when nobody reads it. The rings, which ring.pml proves, are channels here.
 *
 * REUSE and RETURN are the memory orders of the owner's load and of the readers' addition. */
#include "memory.pml"

#define BLOCKS 2
#define READERS 2
#define MESSAGES 3
#define RETIRED 100

#ifdef ONE_RETURN
#define FREE(block) (returns[block] + 1 >= loans[block])
#else
#define FREE(block) (returns[block] == loans[block])
#endif

byte data[BLOCKS], returns[BLOCKS];
bool reused, hollow[BLOCKS];
/* A block, the message in it, and whether the receiver alone has it. */
chan ring[READERS] = [MESSAGES + 3] of { byte, byte, bool };

#ifdef ALWAYS_SOLE
#define SHARED true
#else
#define SHARED false
#endif

inline lend()
{
    if
    :: loans[block]++; ring[0] ! block, message, true
    :: loans[block]++; ring[1] ! block, message, true
    :: loans[block] = loans[block] + 2; ring[0] ! block, message, SHARED;
        ring[1] ! block, message, SHARED
    fi
}

inline end_retirement()
{
#ifdef EARLY_LAST_RETURN
    returns[block]++; data[block] = 0; hollow[block] = true
#else
    data[block] = 0; hollow[block] = true; returns[block]++
#endif
}

inline give_back()
{
    byte before;
#ifdef SPLIT_ADDITION
    before = returns[block];
    returns[block] = before + 1;
#else
    d_step { before = returns[block]; returns[block] = (before + 1) % 256 };
#endif
    if
    :: before + 1 == RETIRED -> end_retirement()
    :: else
    fi
}

inline retire()
{
    byte before;
    d_step { before = returns[block]; returns[block] = (before + 256 + RETIRED - loans[block]) % 256 };
    if
#ifdef RETIRE_AT_ONCE
    :: true -> data[block] = 0
#endif
    :: before == loans[block] -> end_retirement()
    :: before != loans[block]
    fi;
    loans[block] = RETIRED + 1;
    retired = block
}

/* Sends a message of its own in a block that it has read: for good, or while it still reads it. */
inline reuse()
{
    reused = true;
    message = MESSAGES + 1;
    data[block] = message;
    if
    :: ring[1 - _pid] ! block, message, false
    ::
#ifndef FREE_LOAN
        returns[block] = (returns[block] + 255) % 256;
#endif
        ring[1 - _pid] ! block, message, false;
        ring[_pid] ! block, message, false
    fi
}

active [READERS] proctype reader()
{
    byte block, message, seen;
    bool sole;
end:
    do
    :: ring[_pid] ? block, message, sole ->
        /* The views of different channels end in any order, so it may put this one off. */
        if
        :: true -> ordered(skip, acquire, seen = data[block], give_back(), RETURN);
            assert(seen == message)
        :: true -> ring[_pid] ! block, message, sole
        :: sole && !reused -> reuse()
        fi
    od
}

active proctype owner()
{
    byte loans[BLOCKS], block, message, retired = BLOCKS;
    for (message : 1 .. MESSAGES) {
        select (block : 0 .. BLOCKS - 1);
        if
        :: ordered(FREE(block), REUSE, data[block] = message, lend(), release)
        :: !FREE(block) /* the message goes over MPI */
        :: !FREE(block) && retired == BLOCKS -> retire()
        fi
    }
    for (block : 0 .. BLOCKS - 1) {
        FREE(block)
    }
    assert(retired == BLOCKS || hollow[retired])
}
