#include "push/pyroscope/request.h"

#include "base/text.h"
#include "formats/pprof/protobuf.h"
#include "io/gzip.h"

/* From push.proto and types.proto. */
enum { REQUEST_SERIES = 1, SERIES_LABEL = 1, SERIES_SAMPLE = 2, SAMPLE_PROFILE = 1 };
enum { LABEL_NAME = 1, LABEL_VALUE = 2 };

enum { MOST_REQUEST_BYTES = 16 << 20 };

void inp_pyroscope_request_put_label(inp_buffer *labels, const char *name, const char *value) {
    inp_buffer label = {0};
    inp_put_bytes(&label, LABEL_NAME, inp_text_of(name));
    inp_put_bytes(&label, LABEL_VALUE, inp_text_of(value));
    inp_put_part(labels, SERIES_LABEL, &label);
    inp_buffer_free(&label);
}

bool inp_pyroscope_request_pack(inp_buffer *labels, inp_buffer *pprof, inp_buffer *body) {
    inp_buffer sample = {0}, request = {0};
    inp_put_part(&sample, SAMPLE_PROFILE, pprof);
    inp_put_part(labels, SERIES_SAMPLE, &sample);
    inp_put_part(&request, REQUEST_SERIES, labels);
    bool good = !request.failed && inp_gzip_compress(inp_buffer_text(&request), body);
    inp_buffer_free(&sample);
    inp_buffer_free(&request);
    return good;
}

bool inp_pyroscope_request_unpack(inprof_text body, inp_buffer *labels, inp_buffer *pprof) {
    inp_buffer plain = {0};
    inp_field series = {0}, profile;
    bool good = inp_gzip_decompress(body, MOST_REQUEST_BYTES, &plain) &&
                inp_take_field(&(inprof_text){plain.data, plain.size}, &series);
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
