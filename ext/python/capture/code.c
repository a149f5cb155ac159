#include "capture/code.h"

#include "capture/interpreter.h"
#include "capture/text.h"

enum { WORD = sizeof(uintptr_t), LARGEST_CODE_HEAD = 256, MOST_GLOBALS_SEARCHED = 1024 };

inprof_name_cache inp_code_cache, inp_blocked_code_cache;
_Atomic uint64_t inp_line_cache[1 << INP_LINE_SLOT_BITS];

bool inp_code_measure(uintptr_t code, inp_code_facts *facts) {
    const inp_layout *layout = &inp_python.layout;
    char bytes[LARGEST_CODE_HEAD];
    uintptr_t copy = (uintptr_t)bytes;
    if (!inprof_guarded_read(bytes, code, layout->code_instructions) ||
        inp_word_at(copy, layout->object_type) != inp_python.code_type)
        return false;
    /* Early 3.11 clears a frame before unlinking it. A freed object keeps its type, but the
     * allocator has put a pointer where its count of references was. */
    if (layout->frame_is_entry && inp_word_at(copy, 0) - 1 > UINT32_MAX) return false;
    uint32_t slots = (uint32_t)inp_int_at(copy, layout->code_local_count) +
                     (uint32_t)inp_int_at(copy, layout->code_stack_size);
    *facts = (inp_code_facts){.length = (uint32_t)inp_word_at(copy, layout->object_size),
                              .frame_size = layout->frame_locals + slots * WORD,
                              .first_started = inp_int_at(copy, layout->code_first_traceable)};
    return true;
}

/* Globals that were unpickled or built in C have a key that is not the interned one. They are few.
 */
static bool is_name_key(uintptr_t key, size_t position) {
    static const char expected[] = "__name__";
    char text[sizeof expected];
    return key == inp_python.name_key ||
           (position < 8 && inp_text_copy_guarded(key, text, sizeof text) == sizeof expected - 1 &&
            memcmp(text, expected, sizeof expected - 1) == 0);
}

/* Another thread may be growing the table, so it is read by copy. `__name__` is nearly always the
 * first entry. */
static uintptr_t find_name_in(uintptr_t keys, char *room) {
    enum { GENERAL_KEYS = 0, SPLIT_KEYS = 2, BATCH = 32 };
    const inp_layout *layout = &inp_python.layout;
    uintptr_t copy = (uintptr_t)room;
    if (!inprof_guarded_read(room, keys, layout->keys_index)) return 0;
    uint8_t kind = inp_byte_at(copy, layout->keys_kind);
    size_t count = inp_word_at(copy, layout->keys_count);
    uintptr_t entries = keys + layout->keys_index +
                        ((size_t)1 << (inp_byte_at(copy, layout->keys_index_size) & 63));
    size_t key_at = kind == GENERAL_KEYS ? WORD : 0, size = key_at + (size_t)2 * WORD;
    if (kind >= SPLIT_KEYS) return 0;
    for (size_t first = 0; first < count && first < MOST_GLOBALS_SEARCHED; first += BATCH) {
        size_t batch = count - first < BATCH ? count - first : BATCH;
        if (!inprof_guarded_read(room, entries + first * size, batch * size)) return 0;
        for (size_t i = 0; i < batch; i++)
            if (is_name_key(inp_word_at(copy, i * size + key_at), first + i))
                return inp_word_at(copy, i * size + key_at + WORD);
    }
    return 0;
}

static uintptr_t keys_of(uintptr_t dict) {
    uintptr_t keys;
    return inprof_guarded_read(&keys, dict + inp_python.layout.dict_keys, sizeof keys) ? keys : 0;
}

/* A dict that grows gets its new table first, and counts the entries there once they are copied. */
static bool is_growing(uintptr_t dict, uintptr_t keys, char *room) {
    const inp_layout *layout = &inp_python.layout;
    return inprof_guarded_read(room, keys + layout->keys_count, WORD) &&
           inprof_guarded_read(room + WORD, dict + layout->object_size, WORD) &&
           inp_word_at((uintptr_t)room, 0) == 0 && inp_word_at((uintptr_t)room, WORD) > 0;
}

#define UNKNOWN_SIZE SIZE_MAX

/* Writes the module's name and a dot, or nothing. UNKNOWN_SIZE if that cannot be told just now. */
static size_t copy_module(uintptr_t globals, char *out, size_t capacity, char *room) {
    for (int attempt = 0; globals && attempt < 3; attempt++) {
        uintptr_t keys = keys_of(globals);
        if (is_growing(globals, keys, room)) continue;
        uintptr_t module = find_name_in(keys, room);
        size_t size = module ? inp_text_copy_guarded(module, out, capacity - 1) : 0;
        if (keys_of(globals) != keys) continue;
        if (size > 0) out[size++] = '.';
        return size;
    }
    return globals ? UNKNOWN_SIZE : 0;
}

static size_t copy_text(const inp_copies *from, uintptr_t text, char *out, size_t capacity) {
    return from ? inp_text_copy_guarded(text, out, capacity) : inp_text_copy(text, out, capacity);
}

inprof_name inp_code_define(inprof_capture *capture, inp_copies *from, uintptr_t code,
                            uintptr_t globals) {
    const inp_layout *layout = &inp_python.layout;
    char *name = inprof_capture_scratch(capture), *file = name + INPROF_MAX_NAME_SIZE;
    size_t name_size = copy_module(globals, name, INPROF_MAX_NAME_SIZE / 2, file);
    if (name_size == UNKNOWN_SIZE) return 0;
    name_size += copy_text(from, inp_word_in(from, code, layout->code_name), name + name_size,
                           INPROF_MAX_NAME_SIZE - name_size);
    size_t file_size =
        copy_text(from, inp_word_in(from, code, layout->code_file), file, INPROF_MAX_FILE_SIZE);
    int32_t first_line = inp_int_in(from, code, layout->code_first_line);
    return inprof_capture_define(capture, (inprof_text){name, name_size},
                                 (inprof_text){file, file_size},
                                 first_line > 0 ? (uint32_t)first_line : 0);
}

/* Six bits a byte, least first, with the sign in the lowest bit of all. */
static int64_t signed_varint(inp_copies *from, uintptr_t at, uintptr_t end) {
    int64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        uint8_t byte = inp_byte_in(from, at++, 0);
        value |= (int64_t)(byte & 63) << shift;
        if (!(byte & 64)) break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* An entry of the location table begins with the only one of its bytes that has the top bit set.
 * That byte holds its form, and how many code units it covers. */
uint32_t inp_code_decode_line(inp_copies *from, uintptr_t code, uint32_t unit) {
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
    const inp_layout *layout = &inp_python.layout;
    uintptr_t table = inp_word_in(from, code, layout->code_lines), at = table + layout->bytes_data;
    uintptr_t end = at + inp_word_in(from, table, layout->object_size);
    int64_t line = inp_int_in(from, code, layout->code_first_line);
    for (uint32_t covered = 0; at < end && !(from && from->has_failed); at++) {
        uint8_t head = inp_byte_in(from, at, 0);
        if (!(head & 0x80)) continue;
        unsigned form = head >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG) line += signed_varint(from, at + 1, end);
        if (form >= SAME_LINE && form <= TWO_LINES_ON) line += form - SAME_LINE;
        covered += (head & 7U) + 1;
        if (covered > unit) return form != NO_LOCATION && line > 0 ? (uint32_t)line : 0;
    }
    return 0;
}
