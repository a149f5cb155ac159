/* One file of a process's recording, as its writer knows it. Nothing here follows a link, waits for
 * a FIFO, or writes to another file that has taken the segment's name.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_RECORDER_SEGMENT_H
#define INP_RECORDER_SEGMENT_H

#include <sys/stat.h>

#include "recording/chunk_writer.h"

/* This is what the writer remembers of one segment. */
typedef struct inp_segment {
    uint32_t number;
    ino_t inode;
    uint64_t max_size; /* The recording had this limit when the segment began. */

    /* These say what has been written to it. */
    uint64_t size;
    uint64_t samples;
    uint64_t writes;
    int64_t time; /* The last write was then, in microseconds since the Unix epoch. */
    char head[INP_BLOCK_HEAD_SIZE]; /* The checksum in these first bytes identifies the segment. */
} inp_segment;

/* Creates the segment's file, and returns a descriptor for appending. On failure it returns -1 and
 * sets errno. */
int inp_segment_create(inp_segment *segment, const char *path);

/* Opens the segment's file, and returns a descriptor for appending. On failure it returns -1 and
 * sets errno. */
int inp_segment_open(const inp_segment *segment, const char *path);

/* Appends to a file of `size` bytes, and leaves nothing behind if it fails. If the file turns out
 * to have another size, the blocks would lack their chunk: they are taken back, which is no
 * failure. */
bool inp_segment_write(int fd, uint64_t size, inprof_text blocks);

/* Notes that the blocks belong to the segment. */
void inp_segment_add(inp_segment *segment, inprof_text blocks, uint64_t samples, int64_t time);

/* Tells whether that file is the segment, with all that was written to it. */
bool inp_segment_is(const inp_segment *segment, const struct stat *file);

/* Reduces the segment to the whole blocks of it that are still at `path`, which may be none. It
 * removes a block that was cut, and a file that was left empty. */
void inp_segment_recover(inp_segment *segment, const char *path);

#endif
