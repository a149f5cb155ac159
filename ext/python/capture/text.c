#include "capture/text.h"

#include "capture/interpreter.h"

enum { KIND_BITS = 7, COMPACT = 8, ASCII = 16, PIECE = 32 };

typedef bool reader(void *to, uintptr_t from, size_t size);

static bool plain_read(void *to, uintptr_t from, size_t size) {
    memcpy(to, (const void *)from, size);
    return true;
}

/* 0 if it does not fit. */
static size_t encode(uint32_t character, char *out, size_t room) {
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff) character = 0xfffd;
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    if (size > room) return 0;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 63));
    out[0] = (char)(leads[size] | character);
    return size;
}

static size_t convert(reader *read, uintptr_t data, size_t width, size_t length, char *out,
                      size_t capacity) {
    uint8_t piece[PIECE];
    size_t written = 0, size = (length < capacity ? length : capacity) * width;
    for (size_t at = 0; at < size; at += width) {
        if (at % PIECE == 0 && !read(piece, data + at, size - at < PIECE ? size - at : PIECE))
            return 0;
        uint32_t character = 0;
        for (size_t byte = 0; byte < width; byte++)
            character |= (uint32_t)piece[at % PIECE + byte] << 8 * byte;
        size_t added = encode(character, out + written, capacity - written);
        if (added == 0) break;
        written += added;
    }
    return written;
}

/* `head` is the object or a copy of its first bytes. */
static size_t copy(reader *read, uintptr_t text, uintptr_t head, char *out, size_t capacity) {
    const inp_layout *layout = &inp_python.layout;
    uint32_t state = (uint32_t)inp_int_at(head, layout->text_state) >> layout->text_kind_bit;
    size_t width = state & KIND_BITS;
    bool is_ascii = (state & COMPACT) && (state & ASCII);
    uintptr_t data = text + (is_ascii ? layout->text_ascii_data : layout->text_other_data);
    if (width != 1 && width != 2 && width != 4) return 0;
    if (!(state & COMPACT) && !read(&data, data, sizeof data)) return 0;
    return convert(read, data, width, inp_word_at(head, layout->text_length), out, capacity);
}

size_t inp_text_copy(uintptr_t text, char *out, size_t capacity) {
    return copy(plain_read, text, text, out, capacity);
}

size_t inp_text_copy_guarded(uintptr_t text, char *out, size_t capacity) {
    char head[64];
    if (!inprof_guarded_read(head, text, inp_python.layout.text_ascii_data) ||
        inp_word_at((uintptr_t)head, inp_python.layout.object_type) != inp_python.text_type)
        return 0;
    return copy(inprof_guarded_read, text, (uintptr_t)head, out, capacity);
}
