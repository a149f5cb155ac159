/* Makes gzip data, and unpacks a piece of it that is held in memory. Files are unpacked by
 * io/stream.h. Context: anywhere but a signal handler; one thread at a time for each compressor. */
#ifndef INP_IO_GZIP_H
#define INP_IO_GZIP_H

#include "base/buffer.h"

/* Gzip data begins with these bytes. */
#define INP_GZIP_MAGIC "\x1f\x8b"

/* These window bits tell zlib to use its largest window, and gzip's header. */
enum { INP_GZIP_WINDOW_BITS = 15 + 16 };

/* This compresses data that comes in pieces. */
typedef struct inp_gzip inp_gzip;

/* Returns a new compressor, or NULL if memory ran out. */
inp_gzip *inp_gzip_new(void);

/* Compresses a piece, and appends whatever output is ready. The piece that `is_last` completes the
 * output. Returns false if memory ran out. */
bool inp_gzip_write(inp_gzip *gzip, inprof_text piece, bool is_last, inp_buffer *out);

/* Frees a compressor, which may be NULL. */
void inp_gzip_free(inp_gzip *gzip);

/* Appends all of `plain`, compressed. Returns false if memory ran out. */
bool inp_gzip_compress(inprof_text plain, inp_buffer *out);

/* Appends what `packed` holds. Returns false if it is damaged, or holds over `limit` bytes. */
bool inp_gzip_decompress(inprof_text packed, size_t limit, inp_buffer *out);

#endif
