/* src/link/wire.c: each sender's envelopes are delivered once, whole and in order, though they
 * travel on several tags. A fence ends, and not before every synchronous envelope whose send had
 * completed has been delivered.
 *
 * MPI matches in order for each sender and tag, but a receive that has matched may end at any time.
 * An envelope on the tag for posted receives may meet its sender's one receive, or be probed for.
 * The last envelope is from a second sender. */

#define ENVELOPES 4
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
#define RECEIVED 2
#define DELIVERED 3

byte kind[ENVELOPES], state[ENVELOPES], probe_number[ENVELOPES];
bool is_receiving[2], was_posted[ENVELOPES];
byte n_received[2], n_probed, n_undelivered;
byte last_probe, n_left; /* the fence */
hidden byte i;

#define SEQUENCE(e) (SENDER(e) -> 0 : e)

#ifdef NO_SEQUENCE
#define IS_DUE(e) true
#else
#define IS_DUE(e) (SEQUENCE(e) == n_received[SENDER(e)])
#endif

#ifdef ANY_PROBE
#define IS_FENCED(e) (n_left > 0)
#else
#define IS_FENCED(e) (probe_number[e] <= last_probe)
#endif

#define BLOCKS(earlier) \
    (earlier < SEQUENCE(me) && state[earlier] == SENT && IS_POSTED(earlier) == IS_POSTED(me))

inline lower_fence(e)
{
    if
    :: probe_number[e] > 0 -> n_undelivered--; n_left = n_left - IS_FENCED(e); probe_number[e] = 0
    :: else
    fi
}

inline deliver_those_due()
{
    for (i : 0 .. ENVELOPES - 1) {
        if
        :: state[i] == RECEIVED && IS_DUE(i) ->
            assert(SEQUENCE(i) == 0 || state[i - 1] == DELIVERED);
            lower_fence(i);
            n_received[SENDER(i)]++;
            state[i] = DELIVERED
        :: else
        fi
    }
    skip
}

/* A match completes a synchronous send. The receiver knows of it only if it has probed. */
proctype envelope(byte me)
{
    atomic {
        !BLOCKS(0) && !BLOCKS(1) ->
        state[me] = MATCHED;
        if
        :: IS_POSTED(me) && !is_receiving[SENDER(me)] ->
            assert(kind[me] != LONG);
            is_receiving[SENDER(me)] = true;
            was_posted[me] = true
        :: true -> n_probed++; probe_number[me] = n_probed; n_undelivered++
        fi
    }
    d_step {
        state[me] = RECEIVED;
        is_receiving[SENDER(me)] = is_receiving[SENDER(me)] && !was_posted[me];
#ifdef EARLY_FENCE
        lower_fence(me);
#endif
        deliver_those_due()
    }
    state[me] == DELIVERED
}

proctype fence()
{
    bool completed[ENVELOPES];
    d_step {
        for (i : 0 .. ENVELOPES - 1) {
            completed[i] = kind[i] == SYNCHRONOUS && state[i] != SENT
        }
        last_probe = n_probed;
        n_left = n_undelivered
    }
    d_step {
        n_left == 0 ->
        for (i : 0 .. ENVELOPES - 1) {
            assert(!completed[i] || state[i] == DELIVERED)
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
