/* Unpacks the blocks in a part of a file, one at a time.
 * Context: anywhere but a signal handler; one thread at a time for each cursor. */
#ifndef INP_RECORDING_BLOCK_CURSOR_H
#define INP_RECORDING_BLOCK_CURSOR_H

#include "recording/block_reader.h"
#include "recording/msgpack/unpack.h"

/* A cursor stands at one block. */
typedef struct inp_block_cursor {
    inp_stream *stream;
    inp_block_reader blocks;
    inp_block block;   /* Its offset counts from where the cursor began. */
    inp_unpacked body; /* It is a map if the block is whole. */
} inp_block_cursor;

/* Puts a cursor before `size` bytes at `offset`. It moves the descriptor, which stays the caller's.
 * The cursor must be ended even if this fails. */
bool inp_cursor_begin(inp_block_cursor *cursor, int fd, uint64_t offset, uint64_t size);

/* Moves on to the next block. */
inp_block_status inp_cursor_next(inp_block_cursor *cursor);

/* Returns the value under that key in a whole block, or NULL. */
static inline const msgpack_object *inp_cursor_field(const inp_block_cursor *cursor,
                                                     const char *key) {
    return inp_unpack_field(&cursor->body.data, key);
}

/* Frees what the cursor holds. */
void inp_cursor_end(inp_block_cursor *cursor);

#endif
