/* The body of a push: one series with its labels and one pprof profile, gzipped.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_PYROSCOPE_REQUEST_H
#define INP_PUSH_PYROSCOPE_REQUEST_H

#include "base/buffer.h"

/* Appends a label of the series. */
void inp_request_put_label(inp_buffer *labels, const char *name, const char *value);

/* Fills the empty `body`, and empties the other two. False if memory ran out. */
bool inp_request_pack(inp_buffer *labels, inp_buffer *pprof, inp_buffer *body);

/* Does the reverse. False if the body is malformed, or memory ran out. */
bool inp_request_unpack(inprof_text body, inp_buffer *labels, inp_buffer *pprof);

#endif
