#include "io/text_lines.h"

#include "base/text.h"
#include "io/input_limits.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00 };
enum { REPLACEMENT = 0xfffd };

static bool is_ascii_text(char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n' || byte == '\r';
}

inp_encoding inp_encoding_of(inprof_text head) {
    if (inp_text_starts_with(head, "\xff\xfe")) return INP_UTF16_LITTLE;
    if (inp_text_starts_with(head, "\xfe\xff")) return INP_UTF16_BIG;
    /* Separators and counts are ASCII in every language, and half of each is a zero. */
    size_t little = 0, big = 0, units = head.size / 2;
    for (size_t i = 0; i < units; i++) {
        little += is_ascii_text(head.data[2 * i]) && !head.data[2 * i + 1];
        big += !head.data[2 * i] && is_ascii_text(head.data[2 * i + 1]);
    }
    if (little > units / 8 && little > 4 * big) return INP_UTF16_LITTLE;
    return big > units / 8 && big > 4 * little ? INP_UTF16_BIG : INP_BYTES;
}

static void append_character(inp_buffer *out, uint32_t code) {
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char *room = inp_buffer_extend(out, size);
    if (!room) return;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        room[i] = (unsigned char)(0x80 | (code & 0x3f));
    room[0] = (unsigned char)(leads[size] | code);
}

void inp_append_latin1(inp_buffer *out, inprof_text text) {
    static const uint16_t windows[32] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        append_character(out, byte >= 0x80 && byte < 0xa0 ? windows[byte - 0x80] : byte);
    }
}

static uint32_t unit_at(const inp_text_lines *lines, size_t at) {
    const unsigned char *bytes = (const unsigned char *)lines->undecoded.data + at;
    bool is_big = lines->encoding == INP_UTF16_BIG;
    return (uint32_t)bytes[!is_big] << 8 | bytes[is_big];
}

static void drop_front(inp_buffer *buffer, size_t size) {
    if (size) memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer->size -= size;
}

/* Leaves the bytes of a character that is not yet whole. */
static void decode_utf16(inp_text_lines *lines) {
    size_t at = 0, size = lines->undecoded.size;
    for (; at + 2 <= size; at += 2) {
        uint32_t code = unit_at(lines, at);
        if ((code & SURROGATE_MASK) == HIGH_SURROGATE) {
            if (at + 4 > size) break;
            uint32_t low = unit_at(lines, at + 2);
            bool is_pair = (low & SURROGATE_MASK) == LOW_SURROGATE;
            code = is_pair ? 0x10000 + ((code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE)
                           : REPLACEMENT;
            at += is_pair ? 2 : 0;
        } else if ((code & SURROGATE_MASK) == LOW_SURROGATE) {
            code = REPLACEMENT;
        }
        append_character(&lines->text, code);
    }
    drop_front(&lines->undecoded, at);
}

static bool refill(inp_text_lines *lines) {
    drop_front(&lines->text, lines->at);
    lines->at = 0;
    if (lines->encoding == INP_BYTES) return inp_stream_read(lines->stream, &lines->text);
    if (!inp_stream_read(lines->stream, &lines->undecoded)) return false;
    decode_utf16(lines);
    return !lines->text.failed;
}

/* Counts on from `size` bytes, and tells whether a newline was met. */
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
    inp_buffer_free(&lines->text);
    inp_buffer_free(&lines->undecoded);
}
