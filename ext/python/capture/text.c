#include "capture/text.h"

#include "capture/interpreter.h"

enum { KIND_BITS = 7, COMPACT = 8, ASCII = 16, PIECE = 64 };

/* 0 if it does not fit. */
static size_t encode(uint32_t character, char *out, size_t room) {
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    /* Such a surrogate stands for a byte of a path that is not UTF-8. */
    if (character >= 0xdc80 && character <= 0xdcff && room > 0) {
        *out = (char)(character & 0xff);
        return 1;
    }
    if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff) character = 0xfffd;
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    if (size > room) return 0;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 63));
    out[0] = (char)(leads[size] | character);
    return size;
}

static bool read_bytes(bool is_alive, void *to, uintptr_t from, size_t size) {
    if (!is_alive) return inprof_guarded_read(to, from, size);
    memcpy(to, (const void *)from, size);
    return true;
}

/* One buffer holds the head, and then each piece of the text, to spare the handler's stack. */
static size_t copy(bool is_alive, uintptr_t text, char *out, size_t capacity) {
    const inp_layout *layout = &inp_python.layout;
    uint8_t piece[PIECE];
    uintptr_t head = (uintptr_t)piece;
    if (!read_bytes(is_alive, piece, text, layout->text_ascii_data) ||
        (!is_alive && inp_word_at(head, layout->object_type) != inp_python.text_type))
        return 0;
    uint32_t state = (uint32_t)inp_int_at(head, layout->text_state) >> layout->text_kind_bit;
    size_t width = state & KIND_BITS, length = inp_word_at(head, layout->text_length);
    bool is_ascii = (state & COMPACT) && (state & ASCII);
    uintptr_t data = text + (is_ascii ? layout->text_ascii_data : layout->text_other_data);
    if (width != 1 && width != 2 && width != 4) return 0;
    if (!(state & COMPACT)) {
        if (!read_bytes(is_alive, piece, data, sizeof data)) return 0;
        data = inp_word_at(head, 0);
    }
    size_t written = 0, size = (length < capacity ? length : capacity) * width;
    for (size_t at = 0; at < size; at += width) {
        if (at % PIECE == 0 &&
            !read_bytes(is_alive, piece, data + at, size - at < PIECE ? size - at : PIECE))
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

size_t inp_text_copy(uintptr_t text, char *out, size_t capacity) {
    return copy(true, text, out, capacity);
}

size_t inp_text_copy_guarded(uintptr_t text, char *out, size_t capacity) {
    return copy(false, text, out, capacity);
}
