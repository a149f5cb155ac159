#include "base/width.h"

#include "base/buffer.h"
#include "base/text.h"

/* These are the large blocks of wide and of combining characters. A control character is shown as
 * one '?' for each of its bytes. */
static const struct {
    uint32_t first, last, width;
} exceptions[] = {{0x80, 0x9f, 2},     {0x300, 0x36f, 0},     {0x1100, 0x115f, 2},
                  {0x200b, 0x200d, 0}, {0x2028, 0x202e, 3},   {0x2066, 0x2069, 3},
                  {0x2e80, 0xa4cf, 2}, {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},
                  {0xfe00, 0xfe0f, 0}, {0xfe30, 0xfe6f, 2},   {0xff00, 0xff60, 2},
                  {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};

static size_t take_character(inprof_text text, size_t *at) {
    uint32_t code = inp_text_next(text, at);
    for (size_t i = 0; i < INP_LENGTH(exceptions) && code >= exceptions[i].first; i++)
        if (code <= exceptions[i].last) return exceptions[i].width;
    return 1;
}

size_t inp_width_of(inprof_text text) {
    size_t width = 0;
    for (size_t at = 0; at < text.size;)
        width += take_character(text, &at);
    return width;
}

inprof_text inp_width_head(inprof_text text, size_t width) {
    for (size_t at = 0, used = 0; at < text.size;) {
        size_t begin = at;
        used += take_character(text, &at);
        if (used > width) return (inprof_text){text.data, begin};
    }
    return text;
}

inprof_text inp_width_tail(inprof_text text, size_t width) {
    size_t at = 0;
    for (size_t left = inp_width_of(text); left > width;)
        left -= take_character(text, &at);
    return inp_text_from(text, at);
}
