/* Instructions on integers, bits and predicates. */
#include "ptx.h"

static const type u32 = {UNSIGNED, 32};

static uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline bool is_less(uint64_t a, uint64_t b, type t)
{
    const uint64_t mask = UINT64_MAX >> (64 - t.bits), sign = t.kind == SIGNED ? mask / 2 + 1 : 0;
    return ((a & mask) ^ sign) < ((b & mask) ^ sign);
}

static inline bool is_negative(uint64_t a, type t)
{
    return t.kind == SIGNED && (a >> (t.bits - 1) & 1);
}

static inline uint64_t high_product(uint64_t a, uint64_t b, type t)
{
    if (t.bits < 64)
        return extend(a, t) * extend(b, t) >> t.bits;
    const uint64_t high = (uint64_t)((unsigned __int128)a * b >> 64);
    return high - (is_negative(a, t) ? b : 0) - (is_negative(b, t) ? a : 0);
}

/* On magnitudes, as the host traps on the least number divided by -1. */
static inline uint64_t quotient(const instruction *in, const warp *w, unsigned lane, uint64_t a,
                                uint64_t b)
{
    const type t = in->type;
    const uint64_t x = is_negative(a, t) ? -extend(a, t) : extend(a, t);
    const uint64_t y = is_negative(b, t) ? -extend(b, t) : extend(b, t);
    if (y == 0)
        kernel_fault(in, w, lane, "division by zero");
    const uint64_t magnitude = (x | y) >> 32 ? x / y : (uint32_t)x / (uint32_t)y;
    return is_negative(a, t) != is_negative(b, t) ? -magnitude : magnitude;
}

/* A shift by more than the width is a shift by the width. */
static inline uint64_t shifted_right(uint64_t a, uint32_t count, type t)
{
    const uint64_t fill = is_negative(a, t) ? UINT64_MAX : 0;
    return count >= 64 ? fill : ((extend(a, t) ^ fill) >> count) ^ fill;
}

static inline uint64_t field(uint64_t a, uint8_t position, uint8_t length, type t)
{
    if (length == 0)
        return 0;
    const uint64_t bits = shifted_right(a, position, t);
    return length >= 64 ? bits : extend(bits, (type){t.kind, length});
}

static inline uint64_t inserted(uint64_t a, uint64_t b, uint8_t position, uint8_t length)
{
    if (position >= 64)
        return b;
    const uint64_t mask = low_bits(length) << position;
    return (b & ~mask) | (a << position & mask);
}

static inline uint64_t joined(uint64_t low, uint64_t high)
{
    return extend(low, u32) | high << 32;
}

/* Each nibble of the selector picks a byte, or with its top bit that byte's sign. */
static inline uint64_t permuted(uint64_t bytes, uint64_t selector)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        const uint64_t byte = bytes >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static inline uint64_t leading_zeros(uint64_t a, type t)
{
    return extend(a, t) ? (uint64_t)__builtin_clzll(a << (64 - t.bits)) : t.bits;
}

static inline uint64_t at_most_32(uint64_t count)
{
    return (uint32_t)count < 32 ? (uint32_t)count : 32;
}

/* clang-format off */
LANEWISE(move, a)
LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(multiply, a * b)
LANEWISE(multiply_high, high_product(a, b, t))
LANEWISE(multiply_wide, extend(a, t) * extend(b, t))
LANEWISE(multiply_add, a * b + c)
LANEWISE(multiply_add_high, high_product(a, b, t) + c)
LANEWISE(multiply_add_wide, extend(a, t) * extend(b, t) + c)
LANEWISE(divide, quotient(in, w, l, a, b))
LANEWISE(modulo, a - quotient(in, w, l, a, b) * b)
LANEWISE(minimum, is_less(a, b, t) ? a : b)
LANEWISE(maximum, is_less(a, b, t) ? b : a)
LANEWISE(negate, -a)
LANEWISE(absolute, is_negative(a, t) ? -a : a)
LANEWISE(bits_and, a & b)
LANEWISE(bits_or, a | b)
LANEWISE(bits_xor, a ^ b)
LANEWISE(bits_not, ~a)
LANEWISE(shift_left, (uint32_t)b >= 64 ? 0 : a << (uint32_t)b)
LANEWISE(shift_right, shifted_right(a, (uint32_t)b, t))
LANEWISE(funnel_left_wrap, joined(a, b) << (c & 31) >> 32)
LANEWISE(funnel_right_wrap, joined(a, b) >> (c & 31))
LANEWISE(funnel_left_clamp, joined(a, b) << at_most_32(c) >> 32)
LANEWISE(funnel_right_clamp, joined(a, b) >> at_most_32(c))
LANEWISE(extract_field, field(a, (uint8_t)b, (uint8_t)c, t))
LANEWISE(insert_field, inserted(a, b, (uint8_t)c, (uint8_t)d))
LANEWISE(permute, permuted(joined(a, b), c))
LANEWISE(count_ones, (uint64_t)__builtin_popcountll(extend(a, t)))
LANEWISE(count_zeros, leading_zeros(a, t))
LANEWISE(convert, extend(extend(a, in->source_type), t))
LANEWISE(choose, s[o[3]][0] >> l & 1 ? a : b)
LANEWISE(from_local, a + LOCAL_WINDOW)
LANEWISE(to_local, a - LOCAL_WINDOW)
/* clang-format on */

#define ON_PREDICATES(name, expression)                                                            \
    static void name(instruction *in, warp *w, lane_mask active)                                   \
    {                                                                                              \
        const uint64_t a = w->slots[in->operands[1]][0], b = w->slots[in->operands[2]][0];         \
        (void)b;                                                                                   \
        set_predicate(in, w, active, expression);                                                  \
    }

ON_PREDICATES(predicate_move, a)
ON_PREDICATES(predicate_not, ~a)
ON_PREDICATES(predicate_and, (a & b))
ON_PREDICATES(predicate_or, a | b)
ON_PREDICATES(predicate_xor, a ^ b)

void compare_integers(instruction *in, warp *w, lane_mask active)
{
    const uint64_t *a = w->slots[in->operands[1]], *b = w->slots[in->operands[2]];
    const type t = in->type;
    lane_mask less = 0, greater = 0;
    for (unsigned l = LANES; l-- > 0;) {
        less = 2 * less + is_less(a[l], b[l], t);
        greater = 2 * greater + is_less(b[l], a[l], t);
    }
    set_predicate(in, w, active,
                  (in->outcomes & LESS ? less : 0) | (in->outcomes & GREATER ? greater : 0) |
                      (in->outcomes & EQUAL ? ~(less | greater) : 0));
}

void pack(instruction *in, warp *w, lane_mask active)
{
    const unsigned width = in->type.bits / in->count;
    for (EACH_LANE(l, active)) {
        uint64_t whole = 0;
        for (unsigned i = 0; i < in->count; i++)
            whole |= (w->slots[in->operands[1 + i]][l] & low_bits(width)) << i * width;
        w->slots[in->operands[0]][l] = whole;
    }
}

void unpack(instruction *in, warp *w, lane_mask active)
{
    const unsigned width = in->type.bits / in->count;
    for (EACH_LANE(l, active)) {
        const uint64_t whole = w->slots[in->operands[0]][l];
        for (unsigned i = 0; i < in->count; i++)
            w->slots[in->operands[1 + i]][l] = whole >> i * width;
    }
}

enum { INTEGER = UNSIGNED | SIGNED, VALUE = BITS | INTEGER | FLOAT };

const form integer_forms[] = {
    {"mov", VALUE, 0, "vv", move},
    {"selp", VALUE, 0, "vvvp", choose},
    {"cvt", INTEGER, INTEGER, "vv", convert},
    {"cvta.global", UNSIGNED, 0, "vv", move},
    {"cvta.to.global", UNSIGNED, 0, "vv", move},
    {"cvta.local", UNSIGNED, 0, "vv", from_local},
    {"cvta.to.local", UNSIGNED, 0, "vv", to_local},
    {"add", INTEGER, 0, "vvv", add},
    {"sub", INTEGER, 0, "vvv", subtract},
    {"mul.lo", INTEGER, 0, "vvv", multiply},
    {"mul.hi", INTEGER, 0, "vvv", multiply_high},
    {"mul.wide", INTEGER, 0, "vvv", multiply_wide},
    {"mad.lo", INTEGER, 0, "vvvv", multiply_add},
    {"mad.hi", INTEGER, 0, "vvvv", multiply_add_high},
    {"mad.wide", INTEGER, 0, "vvvv", multiply_add_wide},
    {"div", INTEGER, 0, "vvv", divide},
    {"rem", INTEGER, 0, "vvv", modulo},
    {"min", INTEGER, 0, "vvv", minimum},
    {"max", INTEGER, 0, "vvv", maximum},
    {"neg", SIGNED, 0, "vv", negate},
    {"abs", SIGNED, 0, "vv", absolute},
    {"and", BITS, 0, "vvv", bits_and},
    {"or", BITS, 0, "vvv", bits_or},
    {"xor", BITS, 0, "vvv", bits_xor},
    {"not", BITS, 0, "vv", bits_not},
    {"shl", BITS, 0, "vvv", shift_left},
    {"shr", BITS | INTEGER, 0, "vvv", shift_right},
    {"shf.l.wrap", BITS, 0, "vvvv", funnel_left_wrap},
    {"shf.r.wrap", BITS, 0, "vvvv", funnel_right_wrap},
    {"shf.l.clamp", BITS, 0, "vvvv", funnel_left_clamp},
    {"shf.r.clamp", BITS, 0, "vvvv", funnel_right_clamp},
    {"bfe", INTEGER, 0, "vvvv", extract_field},
    {"bfi", BITS, 0, "vvvvv", insert_field},
    {"prmt", BITS, 0, "vvvv", permute},
    {"popc", BITS, 0, "vv", count_ones},
    {"clz", BITS, 0, "vv", count_zeros},
    {"mov", PREDICATE, 0, "pp", predicate_move},
    {"not", PREDICATE, 0, "pp", predicate_not},
    {"and", PREDICATE, 0, "ppp", predicate_and},
    {"or", PREDICATE, 0, "ppp", predicate_or},
    {"xor", PREDICATE, 0, "ppp", predicate_xor},
    {NULL, 0, 0, NULL, NULL},
};
