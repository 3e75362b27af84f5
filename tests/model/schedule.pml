/* src/schedule/neighborhood.h and mpi_route.h: over MPI a receive gets only its own run's message,
 * of its own layout; two ranks succeed exactly if they agree; and a rank completes a run while its
 * peer, having started it, stays in MPI.
 *
 * Each layout has a size of its own, and there are more layouts than numbers. A send completes only
 * once it has met a receive, as a long one does. */
#define RUNS 4
#define NUMBERS 2
#define LAYOUTS 3
#define FAILED 0
#define NONE 255

#define NOTICE 0
#define ANNOUNCED 1
#define NUMBERED(number) (2 + (number))

#ifdef NO_PARITY
#define TAG(kind) (2 * (kind))
#else
#define TAG(kind) (2 * (kind) + turn % 2)
#endif

#ifdef ANNOUNCED_BY_NUMBER
#define ANNOUNCED_KIND(number) NUMBERED(number)
#else
#define ANNOUNCED_KIND(number) ANNOUNCED
#endif

#define peer (1 - me)

/* To each rank: tag, run, layout, number, whether the sender blocks. */
chan unexpected[2] = [6] of { byte, byte, byte, byte, bit };
byte posted_tag[2] = NONE, posted_run[2], posted_layout[2];
bit has_arrived[2], is_away[2];
byte n_completed[2];
byte chosen[4]; /* by rank and parity */

inline deliver(to, of_run, of_layout)
{
    assert(posted_run[to] == of_run && posted_layout[to] == of_layout);
    posted_tag[to] = NONE;
    has_arrived[to] = 1
}

inline send(tag)
{
    sent_tag = tag;
    if
    :: posted_tag[peer] == sent_tag -> deliver(peer, turn, layout)
    :: else -> unexpected[peer] ! sent_tag, turn, layout, number, blocks
    fi
}

inline post(tag, expected)
{
    wanted = tag;
    posted_tag[me] = wanted;
    posted_run[me] = turn;
    posted_layout[me] = expected;
    if
    :: unexpected[me] ?? [eval(wanted), _, _, _, _] ->
        unexpected[me] ?? eval(wanted), their_run, their_layout, _, _;
        deliver(me, their_run, their_layout)
    :: else
    fi
}

inline start()
{
    if
    :: layout = FAILED
    :: layout = 1
    :: layout = 2
    :: layout = LAYOUTS
    fi;
    if
    :: blocks = 1
    :: blocks = 0
    fi;
    chosen[2 * me + turn % 2] = layout;
    for (i : 0 .. NUMBERS - 1) {
        if
        :: layout != FAILED && known[i] == layout -> post(TAG(NUMBERED(i)), layout)
        :: else
        fi
    }
    announces = layout != FAILED && numbered[0] != layout && numbered[1] != layout;
    if
    :: layout == FAILED -> unexpected[peer] ! TAG(NOTICE), turn, FAILED, 0, blocks
    :: announces ->
        number = oldest;
        oldest = (oldest + 1) % NUMBERS;
        numbered[number] = layout;
        unexpected[peer] ! TAG(NOTICE), turn, layout, number, blocks;
        send(TAG(ANNOUNCED_KIND(number)))
    :: else -> number = numbered[1] == layout; send(TAG(NUMBERED(number)))
    fi
}

inline read_notice()
{
    unexpected[me] ?? eval(TAG(NOTICE)), their_run, their_layout, i, peer_blocks;
    assert(their_run == turn && !has_arrived[me]);
    posted_tag[me] = NONE;
    is_welcome = their_layout == layout && layout != FAILED;
    if
    :: their_layout == FAILED -> has_arrived[me] = 1
    :: else ->
#ifndef KEEPS_OLD_MEANING
        known[i] = their_layout;
#else
        known[i] = (known[i] -> known[i] : their_layout);
#endif
        post(TAG(ANNOUNCED_KIND(i)), their_layout)
    fi
}

#ifdef NO_PROBE
#define FINDS(number) false
#else
#define FINDS(number) (known[number] && unexpected[me] ?? [eval(TAG(NUMBERED(number))), _, _, _, _])
#endif

#ifdef WAITS_FOR_ANNOUNCED
#define MAY_LEAVE_SEND (!peer_blocks && !is_welcome)
#else
#define MAY_LEAVE_SEND (!peer_blocks && (announces || !is_welcome))
#endif

active [2] proctype rank()
{
    byte me = _pid, turn, layout, number, oldest, i, wanted, their_run, their_layout, sent_tag;
    byte numbered[NUMBERS], known[NUMBERS];
    bit blocks, announces, peer_blocks, is_welcome;
    for (turn : 1 .. RUNS) {
        atomic { sent_tag = NONE; start() }
        if
        :: atomic { !blocks && !is_away[peer] -> is_away[me] = 1 }
            atomic { n_completed[peer] >= turn -> is_away[me] = 0 }
        :: true
        fi;
        atomic {
            if
            :: has_arrived[me] -> is_welcome = 1
            :: unexpected[me] ?? [eval(TAG(NOTICE)), _, _, _, _] && !has_arrived[me] -> read_notice()
            :: FINDS(0) && !has_arrived[me] -> post(TAG(NUMBERED(0)), known[0])
            :: FINDS(1) && !has_arrived[me] -> post(TAG(NUMBERED(1)), known[1])
            fi
        }
        atomic {
            has_arrived[me] &&
                (MAY_LEAVE_SEND || !(unexpected[peer] ?? [eval(sent_tag), eval(turn), _, _, _]));
            assert(is_welcome == (layout != FAILED && layout == chosen[2 * peer + turn % 2]));
            n_completed[me] = turn;
            has_arrived[me] = 0;
            layout = 0; number = 0; i = 0; wanted = 0; their_run = 0; their_layout = 0;
            blocks = 0; announces = 0; peer_blocks = 0; is_welcome = 0
        }
    }
}
