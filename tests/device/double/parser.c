/* The structure of a PTX module: entries, their declarations and their labels. */
#include "ptx.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COUNT = 1 << 20 };

symbol *add_symbol(parser *p, const char *name)
{
    p->symbols = resize(p->symbols, (p->n_symbols + 1) * sizeof(symbol));
    symbol *added = memset(&p->symbols[p->n_symbols++], 0, sizeof(symbol));
    memcpy(added->name, name, strlen(name));
    return added;
}

unsigned add_slots(CUfunction kernel, size_t count)
{
    const unsigned first = kernel->n_slots;
    kernel->n_slots += (unsigned)count;
    kernel->slots = resize(kernel->slots, kernel->n_slots * sizeof(slot));
    fill_with_garbage(kernel->slots + first, count * sizeof(slot));
    return first;
}

void add_instruction(CUfunction kernel, const instruction *in)
{
    kernel->code = resize(kernel->code, (kernel->n_code + 1) * sizeof *in);
    kernel->code[kernel->n_code++] = *in;
}

static size_t take_count(parser *p)
{
    const uint64_t count = take_number(p);
    if (count == 0 || count > MAX_COUNT)
        refuse(p, "a size out of range before", p->token);
    return count;
}

static type take_type(parser *p)
{
    const type t = p->token[0] == '.' ? type_named(p->token + 1) : (type){0, 0};
    if (!t.kind)
        refuse(p, "unknown type", p->token);
    advance(p);
    return t;
}

static void parse_registers(parser *p)
{
    const type t = take_type(p);
    do {
        symbol *s = add_symbol(p, p->token);
        advance(p);
        if (take_if(p, "<")) {
            s->count = take_count(p);
            expect(p, ">");
        }
        s->kind = t.kind == PREDICATE ? PREDICATE_REGISTER : REGISTER;
        s->value = add_slots(p->kernel, s->count ? s->count : 1);
    } while (take_if(p, ","));
    expect(p, ";");
}

/* Places a parameter or a local variable after the bytes that its space has used. */
static parameter parse_variable(parser *p, size_t *used)
{
    size_t alignment = take_if(p, ".align") ? take_count(p) : 0;
    size_t bytes = (take_type(p).bits + 7U) / 8;
    if (alignment == 0)
        alignment = bytes;
    /* These describe what a pointer points to. */
    if (take_if(p, ".ptr")) {
        take_if(p, ".global");
        if (take_if(p, ".align"))
            take_count(p);
    }
    symbol *s = add_symbol(p, p->token);
    advance(p);
    if (take_if(p, "[")) {
        bytes *= take_count(p);
        expect(p, "]");
    }
    s->kind = VARIABLE;
    s->value = (*used + alignment - 1) / alignment * alignment;
    *used = s->value + bytes;
    return (parameter){s->value, bytes};
}

static void parse_parameters(parser *p)
{
    CUfunction k = p->kernel;
    expect(p, "(");
    while (!take_if(p, ")")) {
        if (k->n_parameters > 0)
            expect(p, ",");
        expect(p, ".param");
        const parameter added = parse_variable(p, &k->parameter_bytes);
        k->parameters = resize(k->parameters, (k->n_parameters + 1) * sizeof added);
        k->parameters[k->n_parameters++] = added;
    }
    if (k->parameter_bytes > MAX_PARAMETER_BYTES)
        refuse(p, "more than 4096 bytes of parameters for", k->name);
}

static void parse_launch_bounds(parser *p)
{
    for (;;) {
        if (take_if(p, ".maxntid")) {
            p->kernel->max_threads = take_count(p);
            while (take_if(p, ","))
                p->kernel->max_threads *= take_count(p);
        } else if (take_if(p, ".minnctapersm")) {
            take_count(p);
        } else {
            return;
        }
    }
}

static void parse_label_or_instruction(parser *p)
{
    CUfunction k = p->kernel;
    char word[MAX_NAME];
    instruction in = {.line = p->line, .count = 1};
    if (take_if(p, "@")) {
        in.guard_is_negated = take_if(p, "!");
        in.guard = take_register(p, PREDICATE_REGISTER);
    }
    memcpy(word, p->token, sizeof word);
    advance(p);
    if (!in.guard && take_if(p, ":")) {
        symbol *label = add_symbol(p, word);
        label->kind = LABEL;
        label->value = k->n_code;
        return;
    }
    decode(p, word, &in);
    expect(p, ";");
    add_instruction(k, &in);
}

static void parse_targets(parser *p)
{
    do {
        add_symbol(p, p->token)->kind = TARGET;
        advance(p);
    } while (take_if(p, ","));
    expect(p, ";");
}

/* Braces need no scopes, as a name means its latest declaration. */
static void parse_body(parser *p)
{
    expect(p, "{");
    for (int depth = 1; depth > 0;) {
        if (take_if(p, "{")) {
            depth++;
        } else if (take_if(p, "}")) {
            depth--;
        } else if (take_if(p, ".reg")) {
            parse_registers(p);
        } else if (take_if(p, ".local")) {
            parse_variable(p, &p->kernel->local_bytes);
            expect(p, ";");
        } else if (take_if(p, ".branchtargets")) {
            parse_targets(p);
        } else if (take_if(p, ".pragma")) {
            advance(p);
            expect(p, ";");
        } else {
            parse_label_or_instruction(p);
        }
    }
}

const symbol *find_label(parser *p, const char *name)
{
    for (size_t i = 0; i < p->n_symbols; i++)
        if (p->symbols[i].kind == LABEL && strcmp(p->symbols[i].name, name) == 0)
            return &p->symbols[i];
    refuse(p, "unknown label", name);
}

static void parse_entry(parser *p, CUfunction *kernels)
{
    CUfunction k = allocate(sizeof *k);
    k->next = *kernels;
    *kernels = p->kernel = k;
    p->n_symbols = 0;
    memcpy(k->name, p->token, sizeof k->name);
    advance(p);
    k->max_threads = UINT64_MAX;
    add_slots(k, N_SPECIAL_SLOTS);
    parse_parameters(p);
    parse_launch_bounds(p);
    parse_body(p);
    for (size_t i = 0; i < p->n_symbols; i++)
        if (p->symbols[i].kind == BRANCH)
            k->code[p->symbols[i].value].target = find_label(p, p->symbols[i].name)->value;
}

static bool parse_text(parser *p, CUfunction *kernels)
{
    if (setjmp(p->on_refusal))
        return false;
    advance(p);
    expect(p, ".version");
    advance(p);
    expect(p, ".target");
    advance(p);
    expect(p, ".address_size");
    expect(p, "64");
    while (p->token[0]) {
        if (!take_if(p, ".visible"))
            take_if(p, ".weak");
        expect(p, ".entry");
        parse_entry(p, kernels);
    }
    return true;
}

bool parse_module(const char *text, CUfunction *kernels)
{
    parser p = {.rest = text, .line = 1};
    const bool is_valid = parse_text(&p, kernels);
    free(p.symbols);
    return is_valid;
}
