/* The bytes of a file or a pipe, unpacked if they are gzipped. It never seeks.
 * Context: anywhere but a signal handler; one thread at a time for each stream. */
#ifndef INP_IO_STREAM_H
#define INP_IO_STREAM_H

#include "base/buffer.h"

/* This reads one file or pipe. */
typedef struct inp_stream inp_stream;

/* A listener is told the size of each run of bytes that comes from the descriptor. */
typedef void inp_stream_listener(size_t size, void *context);

/* Returns a stream of at most `limit` bytes, or NULL if memory ran out. The descriptor stays the
 * caller's, and `listener` may be NULL. */
inp_stream *inp_stream_open(int fd, uint64_t limit, inp_stream_listener *listener, void *context);

/* Frees a stream, which may be NULL. */
void inp_stream_close(inp_stream *stream);

/* Has the stream take off any layers of gzip. Call it before the first read. */
void inp_stream_unpack(inp_stream *stream);

/* Returns the first `size` bytes, or all if there are fewer, until the next call. Call it before
 * the first read. */
inprof_text inp_stream_peek(inp_stream *stream, size_t size);

/* Appends some bytes. Returns false at the end, and after an error. */
bool inp_stream_read(inp_stream *stream, inp_buffer *out);

/* Fails if the stream ended on a fault for which the file is refused. `name` is for the message. */
bool inp_stream_check(const inp_stream *stream, const char *name, inprof_error *error);

/* Returns whether the stream ended before the end of its content. */
bool inp_stream_is_cut(const inp_stream *stream);

/* Returns what is wrong with the gzip data, or NULL. The bytes before the damage are usable, and
 * `offset` gets how far the file had been read. */
const char *inp_stream_damage(const inp_stream *stream, uint64_t *offset);

#endif
