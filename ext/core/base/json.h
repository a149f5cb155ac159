/* Values as JSON, whatever the locale. Context: anywhere but a signal handler. */
#ifndef INP_BASE_JSON_H
#define INP_BASE_JSON_H

#include "base/buffer.h"

/* `text` is valid UTF-8. The string is safe inside a <script> element and on a terminal too. */
void inp_json_text(inp_buffer *out, inprof_text text);

/* With at most nine decimals. */
void inp_json_real(inp_buffer *out, double number);

#endif
