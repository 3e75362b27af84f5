/* src/link/wire.c: each sender's envelopes are handed on once, whole and in order, though they
 * travel on two tags. A fence ends, and not before every synchronous envelope whose send had
 * completed has been handed on.
 *
 * MPI matches in order for each sender and tag, but a receive that has matched may land at any time.
 * The last envelope is from a second sender. */

#define ENVELOPES 4
#define POSTED_RECEIVES 2
#define SENDER(e) ((e) == ENVELOPES - 1)

#define SHORT 0
#define LONG 1
#define SYNCHRONOUS 2

#if defined LONG_IS_POSTED
#define IS_POSTED(e) (kind[e] != SYNCHRONOUS)
#elif defined SYNCHRONOUS_IS_POSTED
#define IS_POSTED(e) (kind[e] != LONG)
#else
#define IS_POSTED(e) (kind[e] == SHORT)
#endif

#define SENT 0
#define MATCHED 1
#define LANDED 2
#define HANDED_ON 3

byte kind[ENVELOPES], state[ENVELOPES], ticket[ENVELOPES];
byte n_posted = POSTED_RECEIVES, n_received[2], n_tickets, n_unredeemed;
byte last_ticket, n_left; /* the fence */
hidden byte i;

#define SEQUENCE(e) (SENDER(e) -> 0 : e)

#ifdef NO_SEQUENCE
#define IS_DUE(e) true
#else
#define IS_DUE(e) (SEQUENCE(e) == n_received[SENDER(e)])
#endif

#ifdef ANY_TICKET
#define IS_FENCED(e) (n_left > 0)
#else
#define IS_FENCED(e) (ticket[e] <= last_ticket)
#endif

#define BLOCKS(earlier) \
    (earlier < SEQUENCE(me) && state[earlier] == SENT && IS_POSTED(earlier) == IS_POSTED(me))

inline redeem(e)
{
    if
    :: ticket[e] > 0 -> n_unredeemed--; n_left = n_left - IS_FENCED(e); ticket[e] = 0
    :: else
    fi
}

inline hand_on_those_due()
{
    for (i : 0 .. ENVELOPES - 1) {
        if
        :: state[i] == LANDED && IS_DUE(i) ->
            assert(SEQUENCE(i) == 0 || state[i - 1] == HANDED_ON);
            redeem(i);
            n_received[SENDER(i)]++;
            state[i] = HANDED_ON
        :: else
        fi
    }
    skip
}

/* A match completes a synchronous send. The receiver knows of it only if it has probed. */
proctype envelope(byte me)
{
    d_step {
        !BLOCKS(0) && !BLOCKS(1) && (n_posted > 0 || !IS_POSTED(me)) ->
        state[me] = MATCHED;
        if
        :: IS_POSTED(me) -> assert(kind[me] != LONG); n_posted--
        :: else -> n_tickets++; ticket[me] = n_tickets; n_unredeemed++
        fi
    }
    d_step {
        state[me] = LANDED;
        n_posted = n_posted + IS_POSTED(me);
#ifdef EARLY_REDEMPTION
        redeem(me);
#endif
        hand_on_those_due()
    }
    state[me] == HANDED_ON
}

proctype fence()
{
    bool completed[ENVELOPES];
    d_step {
        for (i : 0 .. ENVELOPES - 1) {
            completed[i] = kind[i] == SYNCHRONOUS && state[i] != SENT
        }
        last_ticket = n_tickets;
        n_left = n_unredeemed
    }
    d_step {
        n_left == 0 ->
        for (i : 0 .. ENVELOPES - 1) {
            assert(!completed[i] || state[i] == HANDED_ON)
        }
        skip
    }
}

init {
    byte e;
    atomic {
        for (e : 0 .. ENVELOPES - 1) {
            if
            :: kind[e] = SHORT
            :: kind[e] = LONG
            :: kind[e] = SYNCHRONOUS
            fi;
            run envelope(e)
        }
        run fence()
    }
}
