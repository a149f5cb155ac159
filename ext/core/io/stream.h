/* The bytes of a file or a pipe, unpacked if they are gzipped. It never seeks.
 * Context: anywhere but a signal handler; one thread at a time for each stream. */
#ifndef INP_IO_STREAM_H
#define INP_IO_STREAM_H

#include "base/buffer.h"

typedef struct inp_stream inp_stream;

/* Hears of each run of bytes that comes from the descriptor. */
typedef void inp_stream_listener(size_t size, void *context);

/* Reads at most `limit` bytes. The descriptor stays the caller's, and `listener` may be NULL.
 * NULL if memory ran out. */
inp_stream *inp_stream_open(int fd, uint64_t limit, inp_stream_listener *listener, void *context);
void inp_stream_close(inp_stream *stream);

/* Before any read: takes off the layers of gzip, if there are any. */
void inp_stream_unpack(inp_stream *stream);

/* Before any read: the first `size` bytes, or all if there are fewer. Valid until the next call. */
inprof_text inp_stream_peek(inp_stream *stream, size_t size);

/* Appends some bytes. False at the end, which a fault brings forward. */
bool inp_stream_read(inp_stream *stream, inp_buffer *out);

/* Fails if the stream ended on a fault for which the file is refused. `name` is for the message. */
bool inp_stream_check(const inp_stream *stream, const char *name, inprof_error *error);

/* Whether it ended before the end of its content. */
bool inp_stream_is_cut(const inp_stream *stream);

/* NULL, or else what is wrong with the gzip data, which leaves the bytes before it usable. `offset`
 * gets how far the file had been read. */
const char *inp_stream_damage(const inp_stream *stream, uint64_t *offset);

#endif
