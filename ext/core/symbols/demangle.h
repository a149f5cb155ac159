/* Turns symbols into the names that people know them by. Context: anywhere but a signal handler. */
#ifndef INP_SYMBOLS_DEMANGLE_H
#define INP_SYMBOLS_DEMANGLE_H

#include "base/buffer.h"

/* Appends the name, without parameters, return type, or the suffixes of a compiler's clones. */
void inp_demangle(const char *symbol, inp_buffer *out);

/* Appends the name of a symbol in Rust's v0 scheme. Returns false for any other symbol. */
bool inp_demangle_rust(const char *symbol, inp_buffer *out);

/* Appends the name of a symbol in Rust's older scheme. Returns false for any other symbol. */
bool inp_demangle_legacy_rust(const char *symbol, inp_buffer *out);

/* Appends the name of a function that Numba compiled. Returns false for any other symbol. */
bool inp_demangle_numba(const char *symbol, inp_buffer *out);

/* Takes a length in decimal, and that many bytes, off `*at`. Returns false if they are missing. */
bool inp_demangle_take_word(const char **at, inprof_text *word);

#endif
