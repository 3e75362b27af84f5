/* src/schedule/shm_route.h: two ranks that swap the slots of a mailbox from run to run each read
 * what the other wrote in that run. PUBLISH and PEEK are the memory orders of px_mail_publish and
 * px_mail_peek. */
#include "memory.pml"

#define RUNS 4
#define UNDECIDED 0
#define DECIDED 1

byte stamp[2], body[2];

#define OUT ((turn + _pid) % 2)
#define IN (1 - OUT)
#define MESSAGE(rank) (2 * turn + (rank))

#ifdef NO_RUN_IN_STAMP
#define HAS_MAIL (stamp[IN] % 2 == DECIDED)
#elif defined ENDS_UNDECIDED
#define HAS_MAIL (stamp[IN] / 2 == turn)
#else
#define HAS_MAIL (stamp[IN] == 2 * turn + DECIDED)
#endif

active [2] proctype rank()
{
    byte turn, seen;
    for (turn : 1 .. RUNS) {
        if
        :: stamp[OUT] = 2 * turn + UNDECIDED; stamp[IN] / 2 == turn
        :: true
        fi;
        ordered(skip, acquire, body[OUT] = MESSAGE(_pid), stamp[OUT] = 2 * turn + DECIDED, PUBLISH);
        ordered(HAS_MAIL, PEEK, seen = body[IN], skip, release);
        assert(seen == MESSAGE(1 - _pid))
    }
}
