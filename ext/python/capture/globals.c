#include "capture/globals.h"

#include "capture/text.h"

enum { WORD = sizeof(uintptr_t), BATCH = INP_GLOBALS_ROOM / (3 * WORD), MOST_SEARCHED = 1024 };

/* Copied entries of a dict, each of which ends in a key and a value. */
typedef struct entries {
    uintptr_t start;
    size_t count;
    size_t size;
} entries;

static uintptr_t key_at(entries batch, size_t i) {
    return inp_word_at(batch.start, (i + 1) * batch.size - (size_t)2 * WORD);
}

static uintptr_t value_at(entries batch, size_t i) {
    return inp_word_at(batch.start, (i + 1) * batch.size - WORD);
}

static void take_known(entries batch, inp_globals *globals) {
    for (size_t i = 0; i < batch.count; i++)
        for (size_t known = 0; key_at(batch, i) && known < INP_GLOBAL_COUNT; known++)
            if (key_at(batch, i) == inp_python.global_keys[known])
                globals->values[known] = value_at(batch, i);
}

uintptr_t inp_globals_name_by_text(const inp_globals *globals, char *room) {
    static const char expected[] = "__name__";
    char text[sizeof expected];
    entries batch = {(uintptr_t)room, globals->entry_count < 8 ? globals->entry_count : 8,
                     globals->entry_size};
    if (!inprof_guarded_read(room, globals->entries, batch.count * batch.size)) return 0;
    for (size_t i = 0; i < batch.count; i++)
        if (inp_text_copy_guarded(key_at(batch, i), text, sizeof text) == sizeof expected - 1 &&
            memcmp(text, expected, sizeof expected - 1) == 0)
            return value_at(batch, i);
    return 0;
}

/* All is within the first batch, but that Jinja sets its table of lines last. */
static bool has_all(const inp_globals *globals) {
    const uintptr_t *values = globals->values;
    return values[values[INP_GLOBAL_JINJA_IMPORT] ? INP_GLOBAL_JINJA_LINES : INP_GLOBAL_NAME] != 0;
}

/* False while the dict grows: it gets its new table first, and counts the entries there once they
 * are copied. */
static bool read_table(uintptr_t dict, inp_globals *globals, char *room) {
    enum { GENERAL_KEYS = 0, SPLIT_KEYS = 2 };
    const inp_layout *layout = &inp_python.layout;
    uintptr_t copy = (uintptr_t)room, keys = globals->keys;
    if (!keys || !inprof_guarded_read(room, keys, layout->keys_index)) return true;
    uint8_t kind = inp_byte_at(copy, layout->keys_kind);
    size_t count = inp_word_at(copy, layout->keys_count);
    uintptr_t table = keys + layout->keys_index +
                      ((size_t)1 << (inp_byte_at(copy, layout->keys_index_size) & 63));
    if (kind >= SPLIT_KEYS) return true;
    if (count == 0) return inp_word_guarded(dict, layout->object_size) == 0;
    entries batch = {copy, 0, (size_t)(kind == GENERAL_KEYS ? 3 : 2) * WORD};
    globals->entries = table;
    globals->entry_size = (uint32_t)batch.size;
    globals->entry_count = (uint32_t)count;
    for (size_t first = 0; first < count && first < MOST_SEARCHED && !has_all(globals);
         first += BATCH) {
        batch.count = count - first < BATCH ? count - first : BATCH;
        if (!inprof_guarded_read(room, table + first * batch.size, batch.count * batch.size)) break;
        take_known(batch, globals);
    }
    return true;
}

bool inp_globals_read(uintptr_t dict, inp_globals *globals, char *room) {
    *globals = (inp_globals){.keys = inp_word_guarded(dict, inp_python.layout.dict_keys)};
    return read_table(dict, globals, room);
}

bool inp_globals_hold(uintptr_t dict, const inp_globals *globals) {
    return inp_word_guarded(dict, inp_python.layout.dict_keys) == globals->keys;
}
