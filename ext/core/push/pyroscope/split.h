/* Cuts a request that a server or a proxy finds too large. Its samples count as 64 shards, so that
 * a bit for each can tell what has been sent. Context: anywhere but a signal handler. */
#ifndef INP_PUSH_PYROSCOPE_SPLIT_H
#define INP_PUSH_PYROSCOPE_SPLIT_H

#include "base/buffer.h"

/* So many halvings leave a single shard. */
enum { INP_MOST_HALVINGS = 6 };

/* Picks the shards for the next request from those that are `left`, of which there is one at least.
 */
uint64_t inp_split_next(uint64_t left, uint64_t halvings);

/* Replaces a request of push/window.h with one that has only these shards, and only the tables that
 * they need. It leaves nothing if they have no sample. False if it is malformed or memory ran out.
 */
bool inp_split_request(inp_buffer *body, uint64_t shards);

#endif
