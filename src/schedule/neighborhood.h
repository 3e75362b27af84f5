/* The ranks that a plan's runs talk to, and what each knows of the others' layouts.
 *
 * Why it is correct: in every run, failed ones too, two neighbours send each other exactly one
 * message, so neither gets more than one run ahead, and the run's parity tells the two apart.
 *
 * A layout is a call and the kinds of its fields. A rank numbers the layouts that it sends. The
 * first message under a number is announced by a notice, which describes it, and its receive is
 * posted only once that has been read. The receiver has then taken note before its next run, in
 * which the number may stand alone as the tag. So a tag implies a size, and a message of another
 * layout meets no receive, and truncates none. */
#ifndef PX_SCHEDULE_NEIGHBORHOOD_H
#define PX_SCHEDULE_NEIGHBORHOOD_H

#include "link/buffer.h"
#include "shm/mailbox.h"

enum { PX_MOST_NUMBERS = 30, PX_NO_NUMBER = -1, PX_NOTICE_TEXT_BYTES = 224 };

/* A plan has two tags, for even and odd runs, of each of these kinds. */
enum { PX_TAG_NOTICE, PX_TAG_ANNOUNCED, PX_TAG_FIRST_NUMBER };

typedef enum px_direction { PX_IN, PX_OUT } px_direction;

/* How a rank sends the runs of one layout. */
typedef struct px_layout {
    uint64_t signature;
    uint64_t bytes;       /* to the neighbour that is told */
    uint32_t piece_bytes; /* at most, of each MPI message; 0 if the whole is one piece */
    int16_t number;
    uint16_t checksum; /* of this run's bytes, under PEXCH_CHECK; or 0 */
} px_layout;

/* Its text is the sender's error, or else the layout in words, if that is new. */
typedef struct px_notice {
    px_layout layout;
    _Atomic unsigned stamp; /* in a mailbox: the run, and how its message comes */
    uint8_t status;         /* the sender's */
    bool describes;
    bool is_blocking; /* its sender stays in pexch until it has this run's message */
} px_notice;

typedef struct px_known_layout {
    px_layout layout;
    struct px_known_layout *next;
    char text[PX_NOTICE_TEXT_BYTES];
} px_known_layout;

/* What a run keeps of a neighbour, unless its route is direct. */
typedef struct px_dealings {
    const struct px_route_to *route; /* NULL if this rank has failed */
    struct px_neighbor *next_busy;
    px_buffer *buffers[2];    /* by direction */
    struct px_flow *flows[2]; /* the same */
    struct px_stream_end *streams[2];
    bool has_heard;   /* how the neighbour runs; then: */
    bool is_welcome;  /* it has the same layout, and neither has failed */
    bool is_blocking; /* as far as is known */
    bool is_deferred; /* how this rank sends depends on what it hears */
    bool has_told;    /* it has this rank's notice already */
    bool has_mail;    /* it has said in the mailbox how its message comes */
    uint16_t checksum;
} px_dealings;

typedef struct px_neighbor {
    int rank;
    unsigned n_runs;
    bool is_distant;     /* it takes part only in runs that ask for all */
    px_mailbox *mailbox; /* NULL if it is reached over MPI */
    size_t array;        /* that of its messages */
    px_known_layout *layouts;
    px_dealings now;
} px_neighbor;

typedef struct px_neighborhood {
    px_neighbor *neighbors; /* by ascending rank */
    size_t n_neighbors;
    int first_tag, n_numbers;
    px_layout numbered[PX_MOST_NUMBERS]; /* this rank's */
    uint64_t n_numbered;                 /* ever */
    uint64_t epoch; /* changes whenever this rank or a neighbour gives a number a meaning */
} px_neighborhood;

/* The most plans that the context's tags allow to live at once. */
int px_most_plans(px_engine *engine);

/* No rank may have a live plan of that number, which is below px_most_plans. */
void px_neighborhood_take_tags(px_neighborhood *neighborhood, px_engine *engine, int plan_number);

void px_neighborhood_clear(px_neighborhood *neighborhood);

/* For the neighbour's current run. */
static inline int px_tag_of(const px_neighborhood *neighborhood, const px_neighbor *neighbor,
                            int kind)
{
    return neighborhood->first_tag + 2 * kind + (int)(neighbor->n_runs % 2);
}

/* Sets the layout's number. Returns whether the neighbours know it by that; if not, it is theirs
 * once px_layout_record has been called, by the run that describes it. */
bool px_layout_number(const px_neighborhood *neighborhood, px_layout *layout);
void px_layout_record(px_neighborhood *neighborhood, const px_layout *layout);

/* NULL unless the neighbour has a number for it. */
const px_known_layout *px_layout_find(const px_neighbor *neighbor, uint64_t signature);

/* Takes note of a neighbour's description. Without memory for it, the context is broken. */
void px_layout_learn(px_neighborhood *neighborhood, px_engine *engine, px_neighbor *neighbor,
                     const px_layout *layout, const char *text);

#endif
