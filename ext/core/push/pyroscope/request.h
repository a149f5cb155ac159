/* The body of a request to Pyroscope: one series with its labels and one pprof profile, gzipped.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_PYROSCOPE_REQUEST_H
#define INP_PUSH_PYROSCOPE_REQUEST_H

#include "base/buffer.h"

/* Appends a label of the series to `labels`. */
void inp_pyroscope_request_put_label(inp_buffer *labels, const char *name, const char *value);

/* Fills the empty `body`, and empties `labels` and `pprof`. Returns false if memory ran out. */
bool inp_pyroscope_request_pack(inp_buffer *labels, inp_buffer *pprof, inp_buffer *body);

/* Takes a body apart into its labels and its profile. Returns false if it is malformed or memory
 * ran out. */
bool inp_pyroscope_request_unpack(inprof_text body, inp_buffer *labels, inp_buffer *pprof);

#endif
