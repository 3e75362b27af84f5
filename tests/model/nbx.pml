/* Rounds of NBX that overlap: each delivers all of its own messages and no other, and all end.
 *
 * Round r runs on channel r % CHANNELS. A rank starts it as soon as that channel is free, so rounds
 * overlap on one rank, and a fast rank's next round meets a slow rank's last. In each round a rank
 * sends to that round's partner, or to nobody. Four things keep this right, and each has a macro
 * that takes it away:
 *
 * SHARED_KEYS   a message carries its round's key, not just its channel's
 * EAGER_SENDS   a rank enters the barrier only once its sends have been matched
 * NO_QUEUE      barriers, which MPI pairs by order alone, are posted in the order of the calls
 * NO_TAKE_IN    after the barrier, a rank waits until what has matched has been handed on; that is
 *               the fence, which wire.pml proves */

#define NOBODY RANKS
#define AT(rank, round) ((rank) * ROUNDS + (round))

#ifdef SHARED_KEYS
#define KEY(round) ((round) % CHANNELS)
#else
#define KEY(round) (round)
#endif

/* A message is matched by MPI_Irecv, which ends the sender's MPI_Issend, and lands later. */
#define SENT 0
#define MATCHED 1
#define LANDED 2
#define DELIVERED 3

#define IDLE 0
#define SENDING 1
#define IN_BARRIER 2
#define OVER 3

byte destination[RANKS * ROUNDS] = NOBODY, message[RANKS * ROUNDS];
byte phase[RANKS * ROUNDS], barrier_of[RANKS * ROUNDS], barriers[RANKS];
hidden byte i, j;

#define PHASE(round) phase[AT(me, round)]
#define LISTENING(round) (PHASE(round) == SENDING || PHASE(round) == IN_BARRIER)
#define INCOMING(m, state) (destination[m] == me && message[m] == state)

/* Promela has no quantifiers. These cover up to three ranks and six messages. */
#define FOR_RANKS(P) (P(0) && P(1) && P(RANKS - 1))
#define ALL(P) (P(0) && P(1) && P(2) && P(3) && P(RANKS * ROUNDS - 2) && P(RANKS * ROUNDS - 1))

#define MAY_START \
    (PHASE(round) == IDLE && (round == 0 || PHASE(round - 1) != IDLE) && \
     (round < CHANNELS || PHASE(round - CHANNELS) == OVER))

#ifdef EAGER_SENDS
#define SENDS_DONE true
#else
#define SENDS_DONE (destination[AT(me, round)] == NOBODY || message[AT(me, round)] != SENT)
#endif

#ifdef NO_QUEUE
#define MY_TURN true
#else
#define MY_TURN (barriers[me] == round)
#endif

#ifdef NO_TAKE_IN
#define NOT_LANDING(m) true
#else
#define NOT_LANDING(m) (!INCOMING(m, MATCHED))
#endif

#define HAS_ENTERED(rank) (barriers[rank] > barrier_of[AT(me, round)])

/* Hands what has landed to the oldest round that listens for its key. */
inline deliver()
{
    for (i : 0 .. RANKS * ROUNDS - 1) {
        for (j : 0 .. ROUNDS - 1) {
            if
            :: INCOMING(i, LANDED) && LISTENING(j) && KEY(j) == KEY(i % ROUNDS) ->
                assert(j == i % ROUNDS);
                message[i] = DELIVERED
            :: else
            fi
        }
    }
    skip
}

proctype exchange(byte me, round)
{
    atomic {
        MAY_START ->
        if
        :: destination[AT(me, round)] = (me + 1 + round % (RANKS - 1)) % RANKS
        :: true
        fi;
        d_step { PHASE(round) = SENDING; deliver() }
    }
    d_step {
        SENDS_DONE && MY_TURN ->
        barrier_of[AT(me, round)] = barriers[me];
        barriers[me]++;
        PHASE(round) = IN_BARRIER
    }
    d_step {
        FOR_RANKS(HAS_ENTERED) && ALL(NOT_LANDING) ->
        for (i : 0 .. RANKS - 1) {
            assert(phase[AT(i, round)] != IDLE);
            assert(destination[AT(i, round)] != me || message[AT(i, round)] == DELIVERED)
        }
        PHASE(round) = OVER
    }
}

/* Messages may overtake each other here, which is more than MPI allows. */
proctype network(byte m)
{
    byte me;
end:
    d_step { destination[m] != NOBODY -> me = destination[m]; message[m] = MATCHED }
    d_step { message[m] = LANDED; deliver() }
}

init {
    byte m;
    assert(RANKS <= 3 && RANKS * ROUNDS <= 6);
    atomic {
        for (m : 0 .. RANKS * ROUNDS - 1) {
            run exchange(m / ROUNDS, m % ROUNDS);
            run network(m)
        }
    }
}
