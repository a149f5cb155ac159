#include "symbols/demangle.h"

#include <stdlib.h>

#include "base/text.h"
#include "symbols/resolver.h"

/* Longer symbols are not demangled, since the demangler of C++ keeps its work on the stack. */
enum { LONGEST_SYMBOL = 4096 };

bool inp_demangle_take_word(const char **at, inprof_text *word) {
    size_t size = 0;
    const char *text = *at;
    for (; *text >= '0' && *text <= '9' && size <= LONGEST_SYMBOL; text++)
        size = size * 10 + (size_t)(*text - '0');
    if (size == 0 || strnlen(text, size) < size) return false;
    *word = (inprof_text){text, size};
    *at = text + size;
    return true;
}

static inprof_text without_parameters(inprof_text name) {
    size_t at = name.size, open = 0;
    while (at > 0 && !strchr(")>}]:", name.data[at - 1]))
        at--;
    if (at == 0 || name.data[at - 1] != ')') return name;
    while (--at > 0) {
        open += name.data[at] == ')';
        if (name.data[at] == '(' && --open == 0) return (inprof_text){name.data, at};
    }
    return name;
}

/* Only a template's name begins with a return type. */
static inprof_text without_return_type(inprof_text name) {
    size_t start = 0, open = 0;
    if (!inp_text_ends_with(name, ">")) return name;
    for (size_t at = 0; at < name.size; at++) {
        if (open == 0 && inp_text_starts_with(inp_text_from(name, at), "operator")) break;
        if (strchr("<({[", name.data[at])) open++;
        if (strchr(">)}]", name.data[at]) && open > 0) open--;
        if (name.data[at] == ' ' && open == 0 &&
            !inp_text_starts_with(inp_text_from(name, at), " const::"))
            start = at + 1;
    }
    return inp_text_from(name, start);
}

static bool demangle_itanium(const char *symbol, inp_buffer *out) {
    if (strncmp(symbol, "_Z", 2) != 0) return false;
    char *full = inp_resolver_demangle_cpp(symbol);
    if (!full) return false;
    inprof_text name = without_return_type(without_parameters(inp_text_of(full)));
    inp_buffer_append(out, name.data, name.size);
    free(full);
    return true;
}

/* `work.cold` and `work.isra.0` are parts of `work`. A dot has other uses, as in Go's names. */
static size_t size_without_suffixes(const char *symbol) {
    static const char *const suffixes[] = {".cold",       ".part.",     ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm.",
                                           ".localalias", "._omp_fn.",  "@"};
    size_t size = strlen(symbol);
    for (size_t i = 0; i < INP_LENGTH(suffixes); i++) {
        const char *at = strstr(symbol, suffixes[i]);
        if (at && at > symbol && (size_t)(at - symbol) < size) size = (size_t)(at - symbol);
    }
    return size;
}

void inp_demangle(const char *symbol, inp_buffer *out) {
    size_t size = size_without_suffixes(symbol);
    char *bare = size <= LONGEST_SYMBOL ? strndup(symbol, size) : NULL;
    if (!bare || !(inp_demangle_rust(bare, out) || inp_demangle_legacy_rust(bare, out) ||
                   demangle_itanium(bare, out)))
        inp_buffer_append(out, symbol, size <= LONGEST_SYMBOL ? size : LONGEST_SYMBOL);
    free(bare);
}
