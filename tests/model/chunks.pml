/* src/message/chunks.c and tags.h: a plan posts the receive for a chunk before it has seen the
 * envelope. Whatever the neighbour sends in a run, that run takes all of its chunks and no other's,
 * none is truncated, and all runs end.
 *
 * The receiver expects one chunk of size 1. Sizes 1 and 2 are one class, and 3 and 4 the next. */

#define RUNS 4
#define EXPECTED 1

#ifdef NO_CLASSES
#define CLASS(size) 0
#else
#define CLASS(size) ((size - 1) / 2)
#endif

#ifdef NO_PARITY
#define TAG(size) (2 * CLASS(size))
#else
#define TAG(size) (2 * CLASS(size) + turn % 2)
#endif

#ifdef EXACT_ROOM
#define ROOM EXPECTED
#else
#define ROOM 2
#endif

/* The number of chunks and their size. */
chan envelopes = [RUNS] of { byte, byte };
/* By tag, the run and size of each chunk that MPI has not matched. Its send may be over. */
chan unmatched[4] = [2 * RUNS] of { byte, byte };
byte started; /* the receiver's runs; each sends the neighbour an envelope */

active proctype sender()
{
    byte turn, count, size;
    for (turn : 0 .. RUNS - 1) {
        if
        :: count = 1; size = EXPECTED
        :: count = 0; size = 0 /* it has failed, or its payload fits the envelope */
        :: count = 1; size = 2
        :: count = 2; size = 2
        :: count = 1; size = 3
        fi;
        envelopes ! count, size;
        do
        :: count > 0 -> unmatched[TAG(size)] ! turn, size; count--
        :: else -> break
        od;
        size = 0;
#ifndef NO_PACING
        started > turn
#endif
    }
}

/* MPI gives a chunk to the oldest receive on its tag. */
inline receive(tag, room)
{
    do
    :: left_posted[tag] > 0 -> unmatched[tag] ? _, _; left_posted[tag]--
    :: else -> break
    od;
    atomic {
        unmatched[tag] ? chunk_turn, chunk_size;
        assert(chunk_turn == turn && chunk_size <= room);
        chunk_turn = 0;
        chunk_size = 0;
        n_moved++
    }
}

active proctype receiver()
{
    byte turn, count, size, n_moved, chunk_turn, chunk_size, left_posted[4];
    for (turn : 0 .. RUNS - 1) {
        started++;
        envelopes ? count, size;
        if
        :: count == 1 && size == EXPECTED -> receive(TAG(EXPECTED), ROOM)
        :: else ->
            if
            :: nempty(unmatched[TAG(EXPECTED)]) -> /* the cancel comes too late */
                receive(TAG(EXPECTED), ROOM);
#ifdef TRUST_CANCEL
                n_moved = 0
#endif
            :: true ->
#ifdef NO_CANCEL
                left_posted[TAG(EXPECTED)]++
#endif
            fi;
            do
            :: n_moved < count -> receive(TAG(size), size)
            :: else -> break
            od
        fi;
        atomic { assert(n_moved == count); n_moved = 0; count = 0; size = 0 }
    }
}
