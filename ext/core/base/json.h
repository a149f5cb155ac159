/* Values as JSON, whatever the locale. Context: anywhere but a signal handler. */
#ifndef INP_BASE_JSON_H
#define INP_BASE_JSON_H

#include "base/buffer.h"

/* Appends valid UTF-8 as a JSON string, which is safe in a <script> element and on a terminal too.
 */
void inp_json_text(inp_buffer *out, inprof_text text);

/* Appends a number with at most nine decimals. */
void inp_json_real(inp_buffer *out, double number);

#endif
