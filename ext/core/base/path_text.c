#include "base/path_text.h"

#include "base/text.h"

enum { ESCAPE_SIZE = sizeof "\\xE9" - 1 };

/* Gives -1 for any other character than a digit or a capital from A to F. */
static int value_of_digit(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

/* Gives the byte whose escape the text begins with, or 0. */
static unsigned char escaped_byte(inprof_text text) {
    if (text.size < ESCAPE_SIZE || !inp_text_starts_with(text, "\\x")) return 0;
    int high = value_of_digit(text.data[2]), low = value_of_digit(text.data[3]);
    int byte = high < 0 || low < 0 ? 0 : high * 16 + low;
    return byte >= 0x80 || byte == '\\' ? (unsigned char)byte : 0;
}

static bool terminate(inp_buffer *out) {
    if (!inp_buffer_append(out, "", 1)) return false;
    out->size--;
    return true;
}

bool inp_path_escape(inp_buffer *out, inprof_text path) {
    size_t copied = 0;
    for (size_t at = 0; at < path.size;) {
        size_t begin = at;
        uint32_t code = inp_text_next(path, &at);
        bool is_malformed = code >= 0x80 && at == begin + 1;
        if (!is_malformed && !(code == '\\' && escaped_byte(inp_text_from(path, begin)))) continue;
        inp_buffer_append(out, path.data + copied, begin - copied);
        inp_buffer_printf(out, "\\x%02X", (unsigned char)path.data[begin]);
        copied = at;
    }
    if (path.size) inp_buffer_append(out, path.data + copied, path.size - copied);
    return terminate(out);
}

bool inp_path_unescape(inp_buffer *out, inprof_text text) {
    for (size_t at = 0; at < text.size;) {
        unsigned char byte = escaped_byte(inp_text_from(text, at));
        inp_buffer_append(out, byte ? (const char *)&byte : text.data + at, 1);
        at += byte ? ESCAPE_SIZE : 1;
    }
    return terminate(out);
}
