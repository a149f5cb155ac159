/* Copies a Python str as UTF-8, cut at a character boundary, with its byte for a surrogate escape
 * and U+FFFD for any other lone surrogate. Both return the size written. Context: the signal
 * handler. */
#ifndef INP_PYTHON_CAPTURE_TEXT_H
#define INP_PYTHON_CAPTURE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* For a str that is known to be alive. */
size_t inp_text_copy(uintptr_t text, char *out, size_t capacity);

/* For any address. Writes nothing unless it holds a str. */
size_t inp_text_copy_guarded(uintptr_t text, char *out, size_t capacity);

#endif
