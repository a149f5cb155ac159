#include "io/decoder.h"

#include <errno.h>

#include "base/text.h"

/* The C library's functions are declared here, since the <iconv.h> that a build finds may be GNU
 * libiconv's, as under conda. That one renames them to those of a library that is not linked. */
void *iconv_open(const char *to, const char *from);
size_t iconv(void *conversion, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(void *conversion);

#define REPLACEMENT "\xef\xbf\xbd"

const inp_encoding *inp_encoding_of_mark(inprof_text head) {
    /* The mark of UTF-32LE begins with that of UTF-16LE, so it comes first. */
    static const struct {
        const char *mark;
        inp_encoding encoding;
    } marks[] = {{"\xff\xfe\0\0", {"UTF-32LE", 4}},
                 {"\0\0\xfe\xff", {"UTF-32BE", 4}},
                 {"\xff\xfe", {"UTF-16LE", 2}},
                 {"\xfe\xff", {"UTF-16BE", 2}}};
    for (size_t i = 0; i < INP_LENGTH(marks); i++) {
        size_t size = marks[i].encoding.unit_size;
        if (head.size >= size && memcmp(head.data, marks[i].mark, size) == 0)
            return &marks[i].encoding;
    }
    return NULL;
}

bool inp_decoder_open(inp_decoder *decoder, inp_encoding encoding) {
    *decoder = (inp_decoder){iconv_open("UTF-8", encoding.name), encoding.unit_size};
    return (intptr_t)decoder->conversion != -1;
}

void inp_decode(inp_decoder *decoder, inprof_text *bytes, bool is_last, inp_buffer *out) {
    enum { OUTPUT_STEP = 16 << 10 };
    while (bytes->size) {
        size_t room = OUTPUT_STEP;
        char *from = (char *)bytes->data, *to = inp_buffer_extend(out, room);
        if (!to) return;
        size_t result = iconv(decoder->conversion, &from, &bytes->size, &to, &room);
        int problem = result == (size_t)-1 ? errno : 0;
        bytes->data = from;
        out->size -= room;
        if (problem == EINVAL && !is_last) return;
        if (problem == 0 || problem == E2BIG) continue;
        inp_buffer_append(out, REPLACEMENT, strlen(REPLACEMENT));
        *bytes = inp_text_from(*bytes,
                               bytes->size < decoder->unit_size ? bytes->size : decoder->unit_size);
    }
}

void inp_decoder_close(inp_decoder *decoder) {
    iconv_close(decoder->conversion);
}
