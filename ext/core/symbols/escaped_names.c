/* Numba, and Rust's older scheme, borrow the nested names of C++ and add escapes of their own. */
#include <stdlib.h>

#include "base/text.h"
#include "symbols/demangle.h"

static int hex_digit(char byte) {
    if (byte >= '0' && byte <= '9') return byte - '0';
    return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

/* Returns the byte that two hex digits at `at` stand for, or -1. */
static int hex_byte(inprof_text text, size_t at) {
    if (at + 2 > text.size || hex_digit(text.data[at]) < 0 || hex_digit(text.data[at + 1]) < 0)
        return -1;
    return hex_digit(text.data[at]) * 16 + hex_digit(text.data[at + 1]);
}

/* Returns how many bytes of `rest` it took. */
static size_t put_rust_character(inprof_text rest, inp_buffer *out) {
    static const char *const escapes[][2] = {{"..", "::"},  {"$LT$", "<"}, {"$GT$", ">"},
                                             {"$LP$", "("}, {"$RP$", ")"}, {"$RF$", "&"},
                                             {"$BP$", "*"}, {"$C$", ","},  {"$SP$", "@"}};
    for (size_t i = 0; i < INP_LENGTH(escapes); i++) {
        if (!inp_text_starts_with(rest, escapes[i][0])) continue;
        inp_buffer_printf(out, "%s", escapes[i][1]);
        return strlen(escapes[i][0]);
    }
    const size_t coded_size = strlen("$u20$");
    bool is_coded = rest.size >= coded_size && inp_text_starts_with(rest, "$u") &&
                    hex_byte(rest, 2) > 0 && rest.data[coded_size - 1] == '$';
    inp_buffer_append(out, &(char){(char)(is_coded ? hex_byte(rest, 2) : *rest.data)}, 1);
    return is_coded ? coded_size : 1;
}

bool inp_demangle_legacy_rust(const char *symbol, inp_buffer *out) {
    const size_t size = strlen(symbol), hash_size = strlen("17h0123456789abcdefE");
    if (strncmp(symbol, "_ZN", 3) != 0 || size < hash_size + 4) return false;
    const char *at = symbol + 3, *hash = symbol + size - hash_size;
    if (strncmp(hash, "17h", 3) != 0 || strspn(hash + 3, "0123456789abcdef") != hash_size - 4)
        return false;
    size_t begin = out->size;
    for (inprof_text word; at < hash && inp_demangle_take_word(&at, &word);) {
        if (out->size > begin) inp_buffer_printf(out, "::");
        if (inp_text_starts_with(word, "_$")) word = inp_text_from(word, 1);
        while (word.size)
            word = inp_text_from(word, put_rust_character(word, out));
    }
    if (at != hash) out->size = begin;
    return at == hash;
}

/* Numba writes `<locals>` as `_3clocals_3e`, and leaves an underscore as it is. */
static void put_numba_word(inprof_text word, inp_buffer *out) {
    if (word.size > 1 && word.data[0] == '_' && word.data[1] == '_' &&
        inp_text_starts_with(word, "__numba_")) {
        const char *address = memmem(word.data, word.size, "_0x", 3);
        if (address) word.size = (size_t)(address - word.data);
    }
    for (size_t at = 0; at < word.size; at++) {
        int byte = word.data[at] == '_' ? hex_byte(word, at + 1) : -1;
        bool is_escape = byte == '<' || byte == '>' || byte == '.';
        inp_buffer_append(out, &(char){(char)(is_escape ? byte : word.data[at])}, 1);
        at += is_escape ? 2 : 0;
    }
}

bool inp_demangle_numba(const char *symbol, inp_buffer *out) {
    const char *at = strstr(symbol, "_ZN");
    if (!at) return false;
    bool is_wrapper = at > symbol;
    size_t begin = out->size;
    at += 3;
    for (inprof_text word; inp_demangle_take_word(&at, &word);) {
        if (out->size == begin && inp_text_is(word, "cpython")) {
            is_wrapper = true;
            continue;
        }
        if (out->size > begin) inp_buffer_printf(out, ".");
        put_numba_word(word, out);
    }
    bool has_version = at[0] == 'B' && at[1] >= '1' && at[1] <= '9' && at[2] == 'v';
    if (!has_version) out->size = begin;
    if (has_version && is_wrapper) inp_buffer_printf(out, " (wrapper)");
    return has_version;
}
