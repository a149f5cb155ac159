/* Encodes a window as Pyroscope's requests. Sample types that share a `push_name` go in one pprof
 * profile of that name. Context: anywhere but a signal handler; one thread at a time for each
 * encoder. */
#ifndef INP_PUSH_PYROSCOPE_ENCODER_H
#define INP_PUSH_PYROSCOPE_ENCODER_H

#include "options/destination.h"
#include "push/window.h"

/* Returns a new encoder, which borrows the destination's text, or NULL if memory ran out. */
void *inp_pyroscope_encoder_open(const inp_destination *destination);

/* Appends an inp_buffer to `bodies` for each request. A request has one profile, and is within the
 * server's limits. Returns false if memory ran out. */
bool inp_pyroscope_encode(void *context, const inp_window *window, inp_buffer *bodies);

/* Frees an encoder. */
void inp_pyroscope_encoder_close(void *context);

#endif
