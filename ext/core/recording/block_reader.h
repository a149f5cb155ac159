/* Finds the whole blocks in a stream of bytes, and holds little more than one at a time.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_RECORDING_BLOCK_READER_H
#define INP_RECORDING_BLOCK_READER_H

#include "io/stream.h"

typedef enum inp_block_status {
    INP_BLOCK_WHOLE,
    INP_BLOCK_END,
    INP_BLOCK_CUT,     /* the stream ends inside a block */
    INP_BLOCK_DAMAGED, /* this and the next are skipped, up to the next whole block */
    INP_BLOCK_NEWER,
    INP_BLOCK_FOREIGN /* the stream is no recording at all */
} inp_block_status;

typedef struct inp_block {
    uint64_t offset;
    unsigned version;
    inprof_text body; /* valid until the next call */
} inp_block;

typedef struct inp_block_reader {
    inp_stream *stream; /* NULL once nothing more is to be read */
    inp_buffer window;
    size_t at;       /* in the window */
    uint64_t offset; /* of that place in the stream */
    uint64_t wasted; /* bytes whose checksum was wrong */
} inp_block_reader;

/* The stream stays the caller's, who checks it for a fault afterwards. */
static inline inp_block_reader inp_blocks_of_stream(inp_stream *stream) {
    return (inp_block_reader){.stream = stream};
}

/* Takes the buffer over, and leaves it empty. */
static inline inp_block_reader inp_blocks_of_buffer(inp_buffer *buffer) {
    inp_block_reader reader = {.window = *buffer};
    *buffer = (inp_buffer){0};
    return reader;
}

inp_block_status inp_blocks_next(inp_block_reader *reader, inp_block *block);
void inp_blocks_free(inp_block_reader *reader);

#endif
