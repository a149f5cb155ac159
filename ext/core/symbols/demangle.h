/* The names that people know symbols by. Context: anywhere but a signal handler. */
#ifndef INP_SYMBOLS_DEMANGLE_H
#define INP_SYMBOLS_DEMANGLE_H

#include "base/buffer.h"

/* Appends the name, without parameters, return type, or the suffixes of a compiler's clones. */
void inp_demangle(const char *symbol, inp_buffer *out);

/* Each appends nothing and returns false if the symbol is not of its kind. */
bool inp_demangle_rust(const char *symbol, inp_buffer *out);
bool inp_demangle_legacy_rust(const char *symbol, inp_buffer *out);
bool inp_demangle_numba(const char *symbol, inp_buffer *out);

/* Takes a length in decimal, and that many bytes. */
bool inp_demangle_take_word(const char **at, inprof_text *word);

#endif
