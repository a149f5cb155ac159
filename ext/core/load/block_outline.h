/* Finds blocks in a file and tells whose and how old they are, without decoding their rows.
 * Context: anywhere but a signal handler; one thread at a time for each window. */
#ifndef INP_LOAD_BLOCK_OUTLINE_H
#define INP_LOAD_BLOCK_OUTLINE_H

#include "base/buffer.h"

/* A window holds the bytes of a file that were read last. Set the first two fields, and zero the
 * rest. It does not move the descriptor. */
typedef struct inp_file_window {
    int fd;
    uint64_t end;    /* Nothing is read from this offset on. */
    uint64_t offset; /* `bytes` were read at this offset. */
    inp_buffer bytes;
} inp_file_window;

/* An outline is what the first bytes of a block tell. */
typedef struct inp_block_outline {
    uint64_t offset; /* The block begins at this offset. */
    uint64_t end;    /* The next block begins at this offset. */
    /* This is the packed `process` map, or is empty unless the block opens a chunk. It is valid
     * until the window is used again. */
    inprof_text process;
    int64_t time;       /* The block was written then. It is 0 in a block that only marks. */
    int64_t clock_step; /* This is the block's `clock_step`, or 0. */
} inp_block_outline;

/* Outlines the block at `offset`, and does not test its checksum. Returns false if no block lies
 * there whole, or if its keys do not begin in the order in which inprof writes them. */
bool inp_outline_read(inp_file_window *window, uint64_t offset, inp_block_outline *outline);

/* Does as inp_outline_read, and also returns false if the block's checksum is wrong. */
bool inp_outline_read_checked(inp_file_window *window, uint64_t offset, inp_block_outline *outline);

/* These are the blocks that a search can look for. */
typedef enum inp_block_kind {
    INP_TIMED_BLOCK,  /* The block has a time. */
    INP_OPENING_BLOCK /* The block has a time, and opens a chunk. */
} inp_block_kind;

/* Searches backwards for the last undamaged block of that kind that begins at `from` or later, and
 * before `to`. Returns false if it finds none, or gives up because of too much damage. */
bool inp_outline_find_last(inp_file_window *window, inp_block_kind kind, uint64_t from, uint64_t to,
                           inp_block_outline *outline);

/* Frees what the window holds. The descriptor stays the caller's. */
void inp_file_window_free(inp_file_window *window);

#endif
