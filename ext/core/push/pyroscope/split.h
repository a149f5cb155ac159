/* Cuts a request that Pyroscope, or a proxy before it, finds too large.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_PYROSCOPE_SPLIT_H
#define INP_PUSH_PYROSCOPE_SPLIT_H

#include "base/buffer.h"

/* Replaces a request with one that has only the samples of `shards`, and only the tables that they
 * need. It empties the body if they have no sample. Returns false if the body is malformed or
 * memory ran out. */
bool inp_pyroscope_cut(inp_buffer *body, uint64_t shards);

#endif
