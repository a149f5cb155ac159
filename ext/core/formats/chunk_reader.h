/* Gathers the blocks of one chunk, and adds them to a profile when the chunk ends.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_FORMATS_CHUNK_READER_H
#define INP_FORMATS_CHUNK_READER_H

#include "formats/chunk_state.h"

/* Begins a chunk with a block's `process`. Returns false if that is malformed. */
bool inp_chunk_read_process(inp_chunk_reader *chunk, const msgpack_object *map);

/* Takes all of a block's body, which is a map, and returns NULL. Or takes none of it, and returns
 * the key whose value is malformed; the chunk must end then. */
const char *inp_chunk_read_block(inp_chunk_reader *chunk, const msgpack_object *body);

/* Adds the process, and the samples and gaps from `since` to `until`. */
void inp_chunk_read_end(inp_chunk_reader *chunk, int64_t since, int64_t until);

/* Adds what a growing chunk has gained since the last such call, and keeps its tables. A wait that
 * goes on is added piece by piece. */
void inp_chunk_read_so_far(inp_chunk_reader *chunk, int64_t since);

/* Ends a chunk without adding any more of it. */
void inp_chunk_read_drop(inp_chunk_reader *chunk);

/* Frees the reader's memory. */
void inp_chunk_reader_free(inp_chunk_reader *chunk);

#endif
