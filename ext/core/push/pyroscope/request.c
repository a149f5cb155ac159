#include "push/pyroscope/request.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "formats/pprof/protobuf.h"

/* From push.proto and types.proto. */
enum { REQUEST_SERIES = 1, SERIES_LABEL = 1, SERIES_SAMPLE = 2, SAMPLE_PROFILE = 1 };
enum { LABEL_NAME = 1, LABEL_VALUE = 2 };

enum { GZIP_WINDOW = MAX_WBITS + 16 };

void inp_request_put_label(inp_buffer *labels, const char *name, const char *value) {
    inp_buffer label = {0};
    inp_put_bytes(&label, LABEL_NAME, inp_text_of(name));
    inp_put_bytes(&label, LABEL_VALUE, inp_text_of(value));
    inp_put_part(labels, SERIES_LABEL, &label);
    inp_buffer_free(&label);
}

static bool gzip(inprof_text plain, inp_buffer *out) {
    enum { MEMORY = 8 };
    z_stream stream = {.next_in = (const Bytef *)plain.data, .avail_in = (uInt)plain.size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    stream.next_out = inp_buffer_extend(out, stream.avail_out);
    bool done = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    out->size = stream.total_out;
    deflateEnd(&stream);
    return done;
}

static bool gunzip(inprof_text packed, inp_buffer *out) {
    enum { STEP = 64 << 10, MOST = 16 << 20 };
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && out->size < MOST && (stream.next_out = inp_buffer_extend(out, STEP))) {
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size = stream.total_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

bool inp_request_pack(inp_buffer *labels, inp_buffer *pprof, inp_buffer *body) {
    inp_buffer sample = {0}, request = {0};
    inp_put_part(&sample, SAMPLE_PROFILE, pprof);
    inp_put_part(labels, SERIES_SAMPLE, &sample);
    inp_put_part(&request, REQUEST_SERIES, labels);
    bool good = !request.failed && gzip(inp_buffer_text(&request), body);
    inp_buffer_free(&sample);
    inp_buffer_free(&request);
    return good;
}

bool inp_request_unpack(inprof_text body, inp_buffer *labels, inp_buffer *pprof) {
    inp_buffer plain = {0};
    inp_field series = {0}, profile;
    bool good =
        gunzip(body, &plain) && inp_take_field(&(inprof_text){plain.data, plain.size}, &series);
    for (inp_field field; good && inp_take_field(&series.bytes, &field);) {
        if (field.tag == SERIES_LABEL)
            inp_put_bytes(labels, SERIES_LABEL, field.bytes);
        else
            good = inp_take_field(&field.bytes, &profile) &&
                   inp_buffer_append(pprof, profile.bytes.data, profile.bytes.size);
    }
    inp_buffer_free(&plain);
    return good && pprof->size && !labels->failed;
}
