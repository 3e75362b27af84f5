/* One instruction: its opcode becomes a function, and its operands become slots. */
#include "ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Operands ---- */

/* Whether the name is the symbol, or one of its numbered registers. */
static bool matches(const symbol *s, const char *name, size_t *index)
{
    const size_t length = strlen(s->name);
    if (strncmp(name, s->name, length) != 0)
        return false;
    const char *digits = name + length;
    char *end;
    *index = strtoul(digits, &end, 10);
    return *end == '\0' && (s->count ? end > digits && *index < s->count : end == digits);
}

/* Takes the token if it is a symbol of this kind, and gives its value. */
static bool take_symbol(parser *p, symbol_kind kind, size_t *value)
{
    for (size_t i = p->n_symbols, index; i-- > 0;) {
        if (p->symbols[i].kind == kind && matches(&p->symbols[i], p->token, &index)) {
            *value = p->symbols[i].value + index;
            advance(p);
            return true;
        }
    }
    return false;
}

unsigned take_register(parser *p, symbol_kind kind)
{
    size_t index;
    if (!take_symbol(p, kind, &index))
        refuse(p, "unknown operand", p->token);
    return (unsigned)index;
}

static unsigned constant(parser *p, uint64_t value)
{
    const unsigned index = add_slots(p->kernel, 1);
    for (unsigned l = 0; l < LANES; l++)
        p->kernel->slots[index][l] = value;
    return index;
}

static bool at_number(const parser *p)
{
    return p->token[0] == '-' || (p->token[0] >= '0' && p->token[0] <= '9');
}

static unsigned take_value(parser *p)
{
    static const char *const specials[N_SPECIAL_SLOTS] = {
        "%tid.x",   "%tid.y",   "%tid.z",   "%ntid.x",   "%ntid.y",   "%ntid.z",
        "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z"};
    size_t offset;
    if (at_number(p))
        return constant(p, take_number(p));
    if (take_symbol(p, VARIABLE, &offset))
        return constant(p, offset);
    for (unsigned i = 0; i < N_SPECIAL_SLOTS; i++)
        if (take_if(p, specials[i]))
            return i;
    return take_register(p, REGISTER);
}

static unsigned take_destination(parser *p)
{
    return take_if(p, "_") ? constant(p, 0) : take_register(p, REGISTER);
}

static unsigned take_predicate(parser *p)
{
    return at_number(p) ? constant(p, take_number(p) ? ALL_LANES : 0)
                        : take_register(p, PREDICATE_REGISTER);
}

static void take_operands(parser *p, const char *letters, instruction *in)
{
    in->operands[0] = take_register(p, *letters == 'p' ? PREDICATE_REGISTER : REGISTER);
    for (size_t i = 1; letters[i]; i++) {
        expect(p, ",");
        in->operands[i] = letters[i] == 'p' ? take_predicate(p) : take_value(p);
    }
}

/* One operand, or several in braces, as operands 1 and on. Gives their number. */
static uint8_t take_elements(parser *p, instruction *in, unsigned (*take)(parser *))
{
    const bool is_vector = take_if(p, "{");
    uint8_t count = 0;
    do
        in->operands[++count] = take(p);
    while (is_vector && count < MAX_OPERANDS - 1 && take_if(p, ","));
    if (is_vector)
        expect(p, "}");
    return count;
}

static void take_address(parser *p, instruction *in)
{
    expect(p, "[");
    in->operands[0] = take_value(p);
    if (take_if(p, "+"))
        in->offset = take_number(p);
    expect(p, "]");
}

/* ---- Opcodes ---- */

/* Removes a modifier such as ".nc" from the name, and tells whether it was there. */
static bool strip(char *name, const char *modifier)
{
    const size_t length = strlen(modifier);
    for (char *at = name; (at = strstr(at, modifier)); at++) {
        if (at[length] == '.' || at[length] == '\0') {
            memmove(at, at + length, strlen(at + length) + 1);
            return true;
        }
    }
    return false;
}

static type strip_type(char *name)
{
    char *dot = strrchr(name, '.');
    const type t = dot ? type_named(dot + 1) : (type){0, 0};
    if (dot && t.kind)
        *dot = '\0';
    return t;
}

static bool decode_access(parser *p, char *name, instruction *in)
{
    in->space = strip(name, ".global")  ? GLOBAL
                : strip(name, ".local") ? LOCAL
                : strip(name, ".param") ? PARAMETER
                                        : GENERIC;
    in->count = strip(name, ".v2") ? 2 : strip(name, ".v4") ? 4 : 1;
    strip(name, ".volatile");
    if (in->type.kind == PREDICATE || in->count * in->type.bits > 128)
        return false;
    if (strcmp(name, "st") == 0 && in->space != PARAMETER) {
        in->execute = store;
        take_address(p, in);
        expect(p, ",");
        return take_elements(p, in, take_value) == in->count;
    }
    in->is_noncoherent = in->space == GLOBAL && strip(name, ".nc");
    if (strcmp(name, "ld") != 0 || take_elements(p, in, take_destination) != in->count)
        return false;
    in->execute = load;
    expect(p, ",");
    take_address(p, in);
    return true;
}

static bool decode_comparison(parser *p, const char *test, instruction *in)
{
    enum { ANY = BITS | UNSIGNED | SIGNED | FLOAT, ORDERED = ANY & ~BITS };
    static const struct {
        const char *name;
        uint8_t outcomes, kinds;
    } tests[] = {
        {"eq", EQUAL, ANY},
        {"ne", LESS | GREATER, ANY},
        {"lt", LESS, ORDERED},
        {"le", LESS | EQUAL, ORDERED},
        {"gt", GREATER, ORDERED},
        {"ge", GREATER | EQUAL, ORDERED},
        {"lo", LESS, UNSIGNED},
        {"ls", LESS | EQUAL, UNSIGNED},
        {"hi", GREATER, UNSIGNED},
        {"hs", GREATER | EQUAL, UNSIGNED},
        {"equ", EQUAL | UNORDERED, FLOAT},
        {"neu", LESS | GREATER | UNORDERED, FLOAT},
        {"ltu", LESS | UNORDERED, FLOAT},
        {"leu", LESS | EQUAL | UNORDERED, FLOAT},
        {"gtu", GREATER | UNORDERED, FLOAT},
        {"geu", GREATER | EQUAL | UNORDERED, FLOAT},
        {"num", LESS | EQUAL | GREATER, FLOAT},
        {"nan", UNORDERED, FLOAT},
    };
    for (size_t i = 0; i < COUNT(tests); i++) {
        if (strcmp(test, tests[i].name) == 0 && (in->type.kind & tests[i].kinds)) {
            in->outcomes = tests[i].outcomes;
            in->execute = in->type.kind == FLOAT ? compare_floats : compare_integers;
            take_operands(p, "pvv", in);
            return true;
        }
    }
    return false;
}

/* A mov with braces on either side. The whole is operand 0, and the parts follow. */
static bool decode_packing(parser *p, instruction *in)
{
    if (p->token[0] == '{') {
        in->execute = unpack;
        in->count = take_elements(p, in, take_destination);
        expect(p, ",");
        in->operands[0] = take_value(p);
    } else {
        in->execute = pack;
        in->operands[0] = take_destination(p);
        expect(p, ",");
        in->count = take_elements(p, in, take_value);
    }
    return in->type.kind == BITS && in->count != 3 && in->type.bits / in->count >= 8;
}

static bool decode_from(parser *p, const form *forms, const char *name, instruction *in)
{
    for (const form *f = forms; f->name; f++) {
        const unsigned source = in->source_type.kind;
        if (strcmp(f->name, name) == 0 && (f->kinds & in->type.kind) &&
            (source ? f->source_kinds & source : !f->source_kinds)) {
            in->execute = f->execute;
            take_operands(p, f->operands, in);
            return true;
        }
    }
    return false;
}

static void trap(instruction *in, warp *w, lane_mask active)
{
    kernel_fault(in, w, (unsigned)__builtin_ctz(active), "trap");
}

/* For the instruction that is added next. */
static void refer_to_label(parser *p, const char *label)
{
    symbol *use = add_symbol(p, label);
    use->kind = BRANCH;
    use->value = p->kernel->n_code;
}

/* brx.idx becomes a comparison and a branch for each target, and a trap for any other index. */
static void decode_jump_table(parser *p, instruction *in)
{
    const unsigned index = take_value(p), is_chosen = add_slots(p->kernel, 1);
    expect(p, ",");
    const size_t first = (size_t)(find_label(p, p->token) - p->symbols) + 1;
    advance(p);
    for (size_t i = first; i < p->n_symbols && p->symbols[i].kind == TARGET; i++) {
        const symbol target = p->symbols[i];
        const instruction test = {.execute = compare_integers,
                                  .operands = {is_chosen, index, constant(p, i - first)},
                                  .type = {UNSIGNED, 32},
                                  .outcomes = EQUAL};
        add_instruction(p->kernel, &test);
        refer_to_label(p, target.name);
        add_instruction(p->kernel, &(instruction){.guard = is_chosen});
    }
    in->execute = trap;
}

static bool decode_control(parser *p, char *name, instruction *in)
{
    strip(name, ".uni");
    if (strcmp(name, "brx.idx") == 0 && !in->guard) {
        decode_jump_table(p, in);
        return true;
    }
    if (strcmp(name, "bra") == 0) {
        refer_to_label(p, p->token);
        advance(p);
        return true;
    }
    in->target = SIZE_MAX;
    in->execute = strcmp(name, "trap") == 0 ? trap : NULL;
    return in->execute || strcmp(name, "ret") == 0 || strcmp(name, "exit") == 0;
}

static bool is_f32(type t)
{
    return t.kind == FLOAT && t.bits == 32;
}

static bool decode_known(parser *p, char *name, instruction *in)
{
    const type last = strip_type(name), first = strip_type(name);
    if (!last.kind)
        return decode_control(p, name, in);
    in->type = first.kind ? first : last;
    if (first.kind)
        in->source_type = last;
    in->flushes = (is_f32(first) || is_f32(last)) && strip(name, ".ftz");
    if (!first.kind && !in->flushes && (strncmp(name, "ld", 2) == 0 || strncmp(name, "st", 2) == 0))
        return decode_access(p, name, in);
    if (!first.kind && strncmp(name, "setp.", 5) == 0)
        return decode_comparison(p, name + 5, in);
    if (strcmp(name, "mov") == 0 && (p->token[0] == '{' || p->rest[strcspn(p->rest, "{;")] == '{'))
        return decode_packing(p, in);
    return decode_from(p, float_forms, name, in) ||
           (!in->flushes && decode_from(p, integer_forms, name, in));
}

void decode(parser *p, const char *opcode, instruction *in)
{
    char name[MAX_NAME];
    (void)snprintf(name, sizeof name, "%s", opcode);
    if (!decode_known(p, name, in)) {
        p->line = in->line;
        refuse(p, "unknown instruction", opcode);
    }
}
