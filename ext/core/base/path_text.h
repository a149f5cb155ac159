/* A path is any bytes, and a profile's text is UTF-8. So a byte that is not UTF-8 is written as
 * `\xE9`, and a backslash that would read as such an escape as `\x5C`. Two paths never become one.
 * Context: anywhere but a signal handler. Running out of memory sets the buffer's `failed`. */
#ifndef INP_BASE_PATH_TEXT_H
#define INP_BASE_PATH_TEXT_H

#include "base/buffer.h"

/* Appends the text that stands for `path`, and a NUL that the size does not count. */
bool inp_path_escape(inp_buffer *out, inprof_text path);

/* Appends the path that `text` stands for, and a NUL that the size does not count. */
bool inp_path_unescape(inp_buffer *out, inprof_text text);

#endif
