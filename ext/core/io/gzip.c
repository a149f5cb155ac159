#include "io/gzip.h"

#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"

enum { OUTPUT_STEP = 64 << 10, MEMORY_LEVEL = 8 };

struct inp_gzip {
    z_stream stream;
};

/* Runs deflate or inflate once, takes what it used off `input`, and appends what it made. */
static int step(int (*code)(z_streamp, int), z_stream *stream, inprof_text *input, int flush,
                inp_buffer *out) {
    uInt offered = input->size < UINT_MAX ? (uInt)input->size : UINT_MAX;
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = offered;
    stream->next_out = inp_buffer_extend(out, OUTPUT_STEP);
    stream->avail_out = OUTPUT_STEP;
    if (!stream->next_out) return Z_MEM_ERROR;
    int status = code(stream, offered == input->size ? flush : Z_NO_FLUSH);
    if (offered) *input = inp_text_from(*input, offered - stream->avail_in);
    out->size -= stream->avail_out;
    return status;
}

inp_gzip *inp_gzip_new(void) {
    inp_gzip *gzip = calloc(1, sizeof *gzip);
    if (gzip && deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, INP_GZIP_WINDOW_BITS,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return gzip;
    free(gzip);
    return NULL;
}

bool inp_gzip_write(inp_gzip *gzip, inprof_text piece, bool is_last, inp_buffer *out) {
    int status = Z_OK;
    while (status == Z_OK && (piece.size || is_last))
        status = step(deflate, &gzip->stream, &piece, is_last ? Z_FINISH : Z_NO_FLUSH, out);
    return status == (is_last ? Z_STREAM_END : Z_OK);
}

void inp_gzip_free(inp_gzip *gzip) {
    if (gzip) deflateEnd(&gzip->stream);
    free(gzip);
}

bool inp_gzip_compress(inprof_text plain, inp_buffer *out) {
    inp_gzip *gzip = inp_gzip_new();
    bool is_done = gzip && inp_gzip_write(gzip, plain, true, out);
    inp_gzip_free(gzip);
    return is_done;
}

bool inp_gzip_decompress(inprof_text packed, size_t limit, inp_buffer *out) {
    z_stream stream = {0};
    int status = inflateInit2(&stream, INP_GZIP_WINDOW_BITS);
    while (status == Z_OK && stream.total_out <= limit)
        status = step(inflate, &stream, &packed, Z_NO_FLUSH, out);
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.total_out <= limit;
}
