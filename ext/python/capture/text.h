/* Copies a Python str as UTF-8, cut at a character boundary, with its byte for a surrogate escape
 * and U+FFFD for any other lone surrogate. Context: the signal
 * handler. */
#ifndef INP_PYTHON_CAPTURE_TEXT_H
#define INP_PYTHON_CAPTURE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Copies a str that is known to be alive, and returns the size written. */
size_t inp_text_copy(uintptr_t text, char *out, size_t capacity);

/* Copies the str at any address, and returns the size written, which is 0 if there is none. */
size_t inp_text_copy_guarded(uintptr_t text, char *out, size_t capacity);

#endif
