/* Finds the whole blocks in a stream of bytes, and holds little more than one at a time.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_RECORDING_BLOCK_READER_H
#define INP_RECORDING_BLOCK_READER_H

#include "io/stream.h"

/* This is what a block's head says of its body. */
typedef struct inp_block_head {
    uint32_t size;
    uint32_t checksum;
} inp_block_head;

/* Returns false unless the bytes begin with a well-formed head of this release's version. */
bool inp_block_head_parse(inprof_text bytes, inp_block_head *head);

/* These are the things that a reader can meet. */
typedef enum inp_block_status {
    INP_BLOCK_WHOLE,
    INP_BLOCK_END,     /* The stream has ended between two blocks. */
    INP_BLOCK_CUT,     /* The stream ends inside a block. */
    INP_BLOCK_DAMAGED, /* The block is malformed, and the reader skips to the next whole one. */
    INP_BLOCK_NEWER,   /* The block has a later version, and is skipped as a damaged one is. */
    INP_BLOCK_FOREIGN  /* The stream is no recording at all. */
} inp_block_status;

/* This is a block that a reader has met. */
typedef struct inp_block {
    uint64_t offset; /* The block begins at this offset in the stream. */
    unsigned version;
    inprof_text body; /* The body is valid until the reader's next call. */
} inp_block;

/* This is a reader's state. inp_blocks_of_stream or inp_blocks_of_buffer makes it. */
typedef struct inp_block_reader {
    inp_stream *stream; /* The stream is NULL once nothing more is to be read. */
    inp_buffer window;  /* These bytes have been read from the stream. */
    size_t at;          /* This is the reader's position in the window. */
    uint64_t offset;    /* This is the same position in the stream. */
    uint64_t wasted;    /* This many bytes have had a wrong checksum. */
} inp_block_reader;

/* Makes a reader of a stream, which stays the caller's, who checks it for a failure afterwards. */
static inline inp_block_reader inp_blocks_of_stream(inp_stream *stream) {
    return (inp_block_reader){.stream = stream};
}

/* Makes a reader that takes the buffer over, and leaves it empty. */
static inline inp_block_reader inp_blocks_of_buffer(inp_buffer *buffer) {
    inp_block_reader reader = {.window = *buffer};
    *buffer = (inp_buffer){0};
    return reader;
}

/* Moves on to the next block, and tells what it has met. */
inp_block_status inp_blocks_next(inp_block_reader *reader, inp_block *block);

/* Frees what the reader holds. */
void inp_blocks_free(inp_block_reader *reader);

#endif
