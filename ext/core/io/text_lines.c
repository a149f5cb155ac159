#include "io/text_lines.h"

#include "base/error.h"
#include "base/text.h"
#include "io/input_limits.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool inp_text_lines_open(inp_text_lines *lines, inp_stream *stream, const char *name,
                         inprof_error *error) {
    enum { LONGEST_MARK = 4 };
    const inp_encoding *encoding = inp_encoding_of_mark(inp_stream_peek(stream, LONGEST_MARK));
    *lines = (inp_text_lines){.stream = stream};
    if (!encoding) return true;
    lines->is_decoded = inp_decoder_open(&lines->decoder, *encoding);
    return lines->is_decoded ||
           inp_fail_errno(error, "%s is %s, which this system's iconv cannot read", name,
                          encoding->name);
}

static void drop_front(inp_buffer *buffer, size_t size) {
    if (size) memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer->size -= size;
}

/* Returns false at the end of the stream. */
static bool refill(inp_text_lines *lines) {
    drop_front(&lines->text, lines->at);
    lines->at = 0;
    if (!lines->is_decoded) return inp_stream_read(lines->stream, &lines->text);
    bool is_last = !inp_stream_read(lines->stream, &lines->undecoded);
    if (is_last && lines->undecoded.size == 0) return false;
    inprof_text left = inp_buffer_text(&lines->undecoded);
    inp_decode(&lines->decoder, &left, is_last, &lines->text);
    drop_front(&lines->undecoded, lines->undecoded.size - left.size);
    return !lines->text.failed;
}

/* Extends `*size`, the known length of the current line, and returns whether its end was found. */
static bool measure_line(inp_text_lines *lines, size_t *size) {
    if (lines->at == lines->text.size) return false;
    if (lines->after_return && lines->text.data[lines->at] == '\n') lines->at++;
    lines->after_return = false;
    const char *start = lines->text.data + lines->at, *end = lines->text.data + lines->text.size;
    const char *at = start + *size;
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    *size = (size_t)(at - start);
    return at < end;
}

inp_line_status inp_text_lines_next(inp_text_lines *lines, inprof_text *line) {
    size_t size = 0;
    bool ended = measure_line(lines, &size);
    while (!ended && size <= INP_MOST_LINE_BYTES && refill(lines))
        ended = measure_line(lines, &size);
    if (lines->text.failed) return INP_LINE_NO_MEMORY;
    if (!ended && size == 0) return INP_LINE_NONE;
    lines->number++;
    *line = (inprof_text){lines->text.data + lines->at, size};
    lines->after_return = ended && line->data[size] == '\r';
    lines->at += size + ended;
    /* Files that were joined have a mark on later lines too. */
    while (inp_text_starts_with(*line, BYTE_ORDER_MARK))
        *line = inp_text_from(*line, strlen(BYTE_ORDER_MARK));
    if (size > INP_MOST_LINE_BYTES) return INP_LINE_TOO_LONG;
    return ended ? INP_LINE_WHOLE : INP_LINE_UNENDED;
}

void inp_text_lines_free(inp_text_lines *lines) {
    if (lines->is_decoded) inp_decoder_close(&lines->decoder);
    inp_buffer_free(&lines->text);
    inp_buffer_free(&lines->undecoded);
}
