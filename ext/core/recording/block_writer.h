/* Frames a body as a block of docs/format.md. Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_BLOCK_WRITER_H
#define INP_RECORDING_BLOCK_WRITER_H

#include "base/buffer.h"

/* Reserves the bytes of a head, after which the caller packs the body. Returns where the block
 * starts. */
size_t inp_block_begin(inp_buffer *out);

/* Fills in the head. If memory has run out, it takes the block back and returns false. */
bool inp_block_end(inp_buffer *out, size_t start);

#endif
