/* A context's variables are an immutable hash trie. Only the thread that has entered the context
 * replaces it, with one store and before it lets the old one go, so plain reads are safe. */
#include "capture/context.h"

#include "capture/interpreter.h"

enum { BITS_PER_LEVEL = 5, MOST_LEVELS = 8, MOST_COLLISIONS = 256, WORD = sizeof(uintptr_t) };

/* The types are not exported. They are hamt_array_node, hamt_bitmap_node and hamt_collision_node.
 */
static char kind_of(inp_copies *from, uintptr_t node) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t name =
        inp_word_in(from, inp_word_in(from, node, layout->object_type), layout->type_name);
    return (char)inp_byte_in(from, name, sizeof "hamt_" - 1);
}

/* Bitmap and collision nodes both have a 32-bit field, and then pairs of key and value. */
static uintptr_t pair_at(uintptr_t node, size_t index) {
    return node + inp_python.layout.hamt_bitmap + WORD + index * 2 * WORD;
}

static uintptr_t find_among_collisions(inp_copies *from, uintptr_t node) {
    size_t count = inp_word_in(from, node, inp_python.layout.object_size) / 2;
    for (size_t i = 0; i < count && i < MOST_COLLISIONS; i++)
        if (inp_word_in(from, pair_at(node, i), 0) == inp_python.tags_variable)
            return inp_word_in(from, pair_at(node, i), WORD);
    return 0;
}

/* __builtin_popcount may become a call into libgcc. */
static size_t count_bits(uint32_t bits) {
    size_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static uintptr_t find(inp_copies *from, uintptr_t node) {
    const inp_layout *layout = &inp_python.layout;
    uint32_t hash = (uint32_t)inp_python.tags_variable_hash;
    for (int level = 0; node && level < MOST_LEVELS; level++, hash >>= BITS_PER_LEVEL) {
        uint32_t digit = hash & ((1U << BITS_PER_LEVEL) - 1);
        char kind = kind_of(from, node);
        if (kind == 'c') return find_among_collisions(from, node);
        if (kind == 'a') {
            node = inp_word_in(from, node, layout->hamt_array_children + (size_t)digit * WORD);
            continue;
        }
        uint32_t bitmap = (uint32_t)inp_int_in(from, node, layout->hamt_bitmap);
        if (!(bitmap >> digit & 1)) return 0;
        uintptr_t pair = pair_at(node, count_bits(bitmap & ((1U << digit) - 1)));
        uintptr_t key = inp_word_in(from, pair, 0);
        node = inp_word_in(from, pair, WORD);
        if (key) return key == inp_python.tags_variable ? node : 0;
    }
    return 0;
}

bool inp_context_tags(inp_copies *from, uintptr_t context, inprof_tags **tags) {
    const inp_layout *layout = &inp_python.layout;
    *tags = NULL;
    if (!context || !inp_python.tags_variable) return true;
    uintptr_t variables = inp_word_in(from, context, layout->context_variables);
    uintptr_t root = variables ? inp_word_in(from, variables, layout->hamt_root) : 0;
    if (!root) return false;
    uintptr_t value = find(from, root);
    if (!value) return true;
    uintptr_t type = inp_word_in(from, value, layout->object_type);
    if (type == inp_python.tags_types[0] || type == inp_python.tags_types[1])
        *tags = (inprof_tags *)inp_word_in(from, value, inp_python.tags_offset);
    return true;
}
