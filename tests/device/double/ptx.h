/* Kernels, decoded from PTX and run a warp at a time.
 *
 * Every register, constant and special register has a slot, with 64 bits for each lane. Bits above
 * a value's width mean nothing, so an instruction that depends on them first extends the value. A
 * predicate is a mask of lanes, kept in lane 0 of its slot. */
#ifndef DOUBLE_PTX_H
#define DOUBLE_PTX_H

#include "driver.h"

#include <setjmp.h>

enum { LANES = 32, MAX_OPERANDS = 5, MAX_PARAMETER_BYTES = 4096, MAX_NAME = 256 };

typedef uint64_t slot[LANES];
typedef uint32_t lane_mask;
#define ALL_LANES UINT32_MAX

/* for (EACH_LANE(l, mask)) */
#define EACH_LANE(lane, mask)                                                                      \
    unsigned lanes_left = (mask), lane;                                                            \
    lanes_left && ((lane) = (unsigned)__builtin_ctz(lanes_left), true);                            \
    lanes_left &= lanes_left - 1

/* The first slots. Each of the four special registers has x, y and z. */
enum { SLOT_TID = 0, SLOT_NTID = 3, SLOT_CTAID = 6, SLOT_NCTAID = 9, N_SPECIAL_SLOTS = 12 };

/* The generic address of each thread's own local memory. No mapping lies so high. */
#define LOCAL_WINDOW ((uint64_t)0xfe << 56)

enum { BITS = 1, UNSIGNED = 2, SIGNED = 4, FLOAT = 8, PREDICATE = 16 };

typedef struct type {
    uint8_t kind, bits;
} type;

/* How two values can compare. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

typedef enum { GENERIC, GLOBAL, LOCAL, PARAMETER } space;

typedef struct instruction instruction;
typedef struct warp warp;
typedef void operation(instruction *in, warp *w, lane_mask active);

struct instruction {
    /* NULL for a branch. */
    operation *execute;
    /* Slots, with the destination first. A load or store has its address first. */
    unsigned operands[MAX_OPERANDS];
    /* The slot of the guarding predicate, or 0. */
    unsigned guard;
    bool guard_is_negated, flushes, is_noncoherent;
    type type, source_type;
    /* For setp, the outcomes that make it true. */
    uint8_t outcomes;
    /* The elements of a vector, or 1. */
    uint8_t count;
    space space;
    uint64_t offset;
    size_t target;
    int line;
    /* The region that it last used, and the number of the launch in which it did. */
    region *cached;
    uint64_t cached_in;
};

typedef struct parameter {
    size_t offset, bytes;
} parameter;

struct CUfunc_st {
    CUfunction next;
    char name[MAX_NAME];
    parameter *parameters;
    size_t n_parameters, parameter_bytes, local_bytes;
    uint64_t max_threads;
    instruction *code;
    size_t n_code;
    slot *slots;
    unsigned n_slots;
};

typedef struct launch {
    work base;
    CUfunction kernel;
    unsigned grid[3], block[3];
    char parameters[];
} launch;

struct warp {
    const launch *launch;
    slot *slots;
    /* The index in the whole grid of lane 0's thread. */
    uint64_t first_thread;
    char *local;
};

/* ---- scanner.c ---- */

/* A BRANCH is the use of a label that may come later. The TARGETs of a list follow its LABEL. */
typedef enum { REGISTER, PREDICATE_REGISTER, VARIABLE, LABEL, BRANCH, TARGET } symbol_kind;

/* A name that the kernel being parsed declares. */
typedef struct symbol {
    char name[MAX_NAME];
    symbol_kind kind;
    /* A first slot, an offset in its space, or the index of an instruction. */
    size_t value;
    /* The n of %r<n>, or 0. */
    size_t count;
} symbol;

typedef struct parser {
    const char *rest;
    int line;
    /* The next token, which is empty at the end of the text. */
    char token[MAX_NAME];
    jmp_buf on_refusal;
    CUfunction kernel;
    symbol *symbols;
    size_t n_symbols;
} parser;

_Noreturn void refuse(parser *p, const char *reason, const char *what);
void advance(parser *p);
bool take_if(parser *p, const char *token);
void expect(parser *p, const char *token);
uint64_t take_number(parser *p);

/* From a name such as "u32". The kind is 0 if it is none. */
type type_named(const char *name);

/* ---- parser.c ---- */

/* Adds the text's kernels to the list, even if it then complains and gives false. */
bool parse_module(const char *text, CUfunction *kernels);

symbol *add_symbol(parser *p, const char *name);

const symbol *find_label(parser *p, const char *name);
void add_instruction(CUfunction kernel, const instruction *in);

/* Gives the first of the new slots. */
unsigned add_slots(CUfunction kernel, size_t count);

/* ---- decoder.c ---- */

unsigned take_register(parser *p, symbol_kind kind);

/* Reads the rest of an instruction whose opcode has been taken. */
void decode(parser *p, const char *opcode, instruction *in);

/* ---- integers.c, floats.c ---- */

typedef struct form {
    /* The opcode without its types and .ftz. */
    const char *name;
    /* The kinds of its type, and of its second type if it has one. */
    unsigned kinds, source_kinds;
    /* A letter for each operand: v for a value, p for a predicate. */
    const char *operands;
    operation *execute;
} form;

/* Each ends with a null name. */
extern const form integer_forms[], float_forms[];

operation compare_integers, compare_floats, pack, unpack;

static inline uint64_t extend(uint64_t value, type t)
{
    const uint64_t mask = UINT64_MAX >> (64 - t.bits);
    const uint64_t sign = t.kind == SIGNED ? mask / 2 + 1 : 0;
    return ((value & mask) ^ sign) - sign;
}

static inline void set_predicate(const instruction *in, warp *w, lane_mask active, uint64_t value)
{
    uint64_t *predicate = w->slots[in->operands[0]];
    *predicate = (*predicate & ~active) | (value & active);
}

/* Defines an operation from an expression in the sources a, b, c and d, their type t, and the lane
 * l. With a buffer for the results, the compiler can vectorise the loop over a full warp. */
#define LANEWISE(name, expression)                                                                 \
    static inline uint64_t name##_lane(const instruction *in, const warp *w, unsigned l)           \
    {                                                                                              \
        const slot *s = (const slot *)w->slots;                                                    \
        const unsigned *o = in->operands;                                                          \
        const uint64_t a = s[o[1]][l], b = s[o[2]][l], c = s[o[3]][l], d = s[o[4]][l];             \
        const type t = in->type;                                                                   \
        (void)a, (void)b, (void)c, (void)d, (void)t;                                               \
        return expression;                                                                         \
    }                                                                                              \
    static void name(instruction *in, warp *w, lane_mask active)                                   \
    {                                                                                              \
        uint64_t *to = w->slots[in->operands[0]];                                                  \
        if (active == ALL_LANES) {                                                                 \
            slot results;                                                                          \
            for (unsigned l = 0; l < LANES; l++)                                                   \
                results[l] = name##_lane(in, w, l);                                                \
            __builtin_memcpy(to, results, sizeof results);                                         \
        } else {                                                                                   \
            for (EACH_LANE(l, active))                                                             \
                to[l] = name##_lane(in, w, l);                                                     \
        }                                                                                          \
    }

/* ---- access.c ---- */

operation load, store;

/* ---- races.c ---- */

typedef enum { READ, READ_NONCOHERENT, WRITE } access_kind;

/* Forgets the accesses of the last launch. */
void races_reset(void);

/* Records an aligned access inside the region. Gives NULL, or the race in words. */
const char *races_record(region *r, uint64_t address, unsigned bytes, uint64_t thread,
                         access_kind kind);

/* ---- interpreter.c ---- */

void run_launch(work *self);

_Noreturn void kernel_fault(const instruction *in, const warp *w, unsigned lane, const char *format,
                            ...) __attribute__((format(printf, 4, 5)));

#endif
