/* Demangles Rust's v0 symbols, by the grammar in "The rustc book". The generic arguments of a
 * function are left out, so that its instances add up. */
#include <inttypes.h>

#include "base/text.h"
#include "symbols/demangle.h"

enum { MOST_DEPTH = 100, MOST_STEPS = 20000 };

typedef struct parser {
    const char *start; /* Back references count from here. */
    const char *at;
    inp_buffer *out;
    unsigned silence; /* While this is positive, nothing is written. */
    unsigned depth, steps;
    bool failed;
} parser;

typedef void rule(parser *self);
static rule path, type, constant;

static bool eat(parser *self, char byte) {
    bool found = *self->at == byte;
    self->at += found;
    return found;
}

static char next(parser *self) {
    self->failed |= !*self->at;
    if (self->failed) return '\0';
    return *self->at++;
}

static void put(parser *self, const char *text) {
    if (!self->silence) inp_buffer_printf(self->out, "%s", text);
}

static uint64_t base62(parser *self) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (eat(self, '_')) return 0;
    uint64_t number = 0;
    while (!self->failed && !eat(self, '_')) {
        const char *digit = strchr(digits, next(self));
        self->failed |= !digit;
        number = number * 62 + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return number + 1;
}

static uint64_t tagged_number(parser *self, char tag) {
    return eat(self, tag) ? base62(self) + 1 : 0;
}

/* A name in Punycode stays as it is. */
static inprof_text word(parser *self) {
    size_t size = 0;
    eat(self, 'u');
    self->failed |= *self->at < '0' || *self->at > '9';
    if (!eat(self, '0'))
        while (*self->at >= '0' && *self->at <= '9' && size < MOST_STEPS)
            size = size * 10 + (size_t)(*self->at++ - '0');
    eat(self, '_');
    self->failed |= strnlen(self->at, size) < size;
    inprof_text found = {self->at, self->failed ? 0 : size};
    self->at += found.size;
    return found;
}

static void put_word(parser *self, inprof_text text) {
    if (!self->silence) inp_buffer_append(self->out, text.data, text.size);
}

/* Every recursion passes through here. */
static void descend(parser *self, rule *inner) {
    self->failed |= ++self->depth > MOST_DEPTH || ++self->steps > MOST_STEPS;
    if (!self->failed) inner(self);
    self->depth--;
}

static void silently(parser *self, rule *inner) {
    self->silence++;
    descend(self, inner);
    self->silence--;
}

static void back_reference(parser *self, rule *inner) {
    size_t limit = (size_t)(self->at - self->start) - 1;
    uint64_t offset = base62(self);
    self->failed |= offset >= limit;
    if (self->failed || self->silence) return;
    const char *after = self->at;
    self->at = self->start + offset;
    descend(self, inner);
    self->at = after;
}

static size_t list(parser *self, rule *item, const char *separator) {
    size_t count = 0;
    for (; !self->failed && !eat(self, 'E'); count++) {
        if (count) put(self, separator);
        descend(self, item);
    }
    return count;
}

static void argument(parser *self) {
    if (tagged_number(self, 'L'))
        put(self, "'_");
    else
        descend(self, eat(self, 'K') ? constant : type);
}

static void arguments(parser *self) {
    put(self, "<");
    list(self, argument, ", ");
    put(self, ">");
}

static void nested(parser *self, rule *parent) {
    char space = next(self);
    descend(self, parent);
    uint64_t number = tagged_number(self, 's');
    inprof_text name = word(self);
    if (space < 'A' || space > 'Z') {
        put(self, name.size ? "::" : "");
        put_word(self, name);
        return;
    }
    put(self, space == 'C' ? "::{closure" : "::{shim");
    put(self, name.size ? ":" : "");
    put_word(self, name);
    if (!self->silence) inp_buffer_printf(self->out, "#%" PRIu64 "}", number);
}

static void implementation(parser *self, char kind) {
    if (kind != 'Y') {
        tagged_number(self, 's');
        silently(self, path);
    }
    put(self, "<");
    descend(self, type);
    if (kind != 'M') {
        put(self, " as ");
        descend(self, path);
    }
    put(self, ">");
}

static void any_path(parser *self, rule *same, bool has_arguments) {
    char kind = next(self);
    if (kind == 'C') {
        tagged_number(self, 's');
        put_word(self, word(self));
    } else if (kind == 'N') {
        nested(self, same);
    } else if (kind == 'M' || kind == 'X' || kind == 'Y') {
        implementation(self, kind);
    } else if (kind == 'I') {
        descend(self, same);
        (has_arguments ? descend : silently)(self, arguments);
    } else if (kind == 'B') {
        back_reference(self, same);
    } else {
        self->failed = true;
    }
}

static void path(parser *self) {
    any_path(self, path, true);
}

static void function_path(parser *self) {
    any_path(self, function_path, false);
}

static void constant(parser *self) {
    char kind = next(self);
    if (kind == 'B') back_reference(self, constant);
    if (kind == 'p') put(self, "_");
    if (kind == 'B' || kind == 'p') return;
    put(self, eat(self, 'n') ? "-" : "");
    uint64_t number = 0;
    for (char digit; (digit = next(self)) && digit != '_';)
        number = number * 16 + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    if (kind == 'b')
        put(self, number ? "true" : "false");
    else if (!self->silence)
        inp_buffer_printf(self->out, "%" PRIu64, number);
}

static void function_type(parser *self) {
    tagged_number(self, 'G');
    eat(self, 'U');
    if (eat(self, 'K') && !eat(self, 'C')) word(self);
    put(self, "fn(");
    list(self, type, ", ");
    put(self, ")");
    if (eat(self, 'u')) return;
    put(self, " -> ");
    descend(self, type);
}

static void trait(parser *self) {
    descend(self, path);
    while (!self->failed && eat(self, 'p')) {
        word(self);
        silently(self, type);
    }
}

static void compound_type(parser *self, char kind) {
    if (kind == 'A' || kind == 'S') {
        put(self, "[");
        descend(self, type);
        put(self, kind == 'A' ? "; " : "");
        if (kind == 'A') descend(self, constant);
        put(self, "]");
    } else if (kind == 'T') {
        put(self, "(");
        put(self, list(self, type, ", ") == 1 ? ",)" : ")");
    } else if (kind == 'D') {
        tagged_number(self, 'G');
        put(self, "dyn ");
        list(self, trait, " + ");
        tagged_number(self, 'L');
    } else {
        static const char kinds[] = "RQPO";
        static const char *const prefixes[] = {"&", "&mut ", "*const ", "*mut "};
        tagged_number(self, 'L');
        put(self, prefixes[strchr(kinds, kind) - kinds]);
        descend(self, type);
    }
}

static void type(parser *self) {
    static const char *const basic['z' - 'a' + 1] = {
        "i8",    "bool", "char", "f64", "str",  "f32",  NULL,  "u8", "isize",
        "usize", NULL,   "i32",  "u32", "i128", "u128", "_",   NULL, NULL,
        "i16",   "u16",  "()",   "...", NULL,   "i64",  "u64", "!"};
    char kind = *self->at;
    if (kind >= 'a' && kind <= 'z' && basic[kind - 'a'])
        put(self, next(self) ? basic[kind - 'a'] : "");
    else if (kind && strchr("ASTDRQPO", kind))
        compound_type(self, next(self));
    else if (eat(self, 'F'))
        function_type(self);
    else if (eat(self, 'B'))
        back_reference(self, type);
    else
        descend(self, path);
}

bool inp_demangle_rust(const char *symbol, inp_buffer *out) {
    if (strncmp(symbol, "_R", 2) != 0) return false;
    parser self = {symbol + 2, symbol + 2, .out = out};
    size_t begin = out->size;
    descend(&self, function_path);
    if (self.failed) out->size = begin;
    return !self.failed;
}
