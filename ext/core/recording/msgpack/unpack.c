#include "recording/msgpack/unpack.h"

#include <stdlib.h>

#include "base/text.h"
#include "recording/msgpack/decoder.h"

/* Each value takes 24 bytes, and the decoder believes the size that an array claims. So the shape
 * is checked, and the values are counted, before it gets the bytes. */
enum { MOST_VALUES = 8 * 1024 * 1024, MOST_NESTING = 16 };

typedef struct marker {
    uint8_t length_size; /* bytes of the length that follows the marker */
    uint8_t fixed_size;  /* bytes after that, which the length does not count */
    uint8_t items;       /* values for each unit of length; 0 if it counts bytes */
} marker;

enum { FIRST_LISTED = 0xc0, NEVER_USED = 0xc1, LAST_LISTED = 0xdf };

/* clang-format off */
static const marker markers[] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};
/* clang-format on */

/* Steps over a scalar, or over the head of a container, and tells how many values that holds. */
static bool skip_head(inprof_text bytes, size_t *at, uint64_t *children) {
    if (*at == bytes.size) return false;
    unsigned char byte = (unsigned char)bytes.data[(*at)++];
    *children = 0;
    if (byte < 0x80 || byte > LAST_LISTED) return true;
    if (byte == NEVER_USED) return false;
    marker kind = {.items = byte < 0x90 ? 2 : byte < 0xa0};
    uint64_t length = byte & (kind.items ? 0x0f : 0x1f);
    if (byte >= FIRST_LISTED) {
        kind = markers[byte - FIRST_LISTED];
        length = 0;
    }
    if (kind.length_size > bytes.size - *at) return false;
    for (size_t i = 0; i < kind.length_size; i++)
        length = length << 8 | (unsigned char)bytes.data[(*at)++];
    *children = length * kind.items;
    uint64_t payload = kind.items ? 0 : length + kind.fixed_size;
    if (payload > bytes.size - *at) return false;
    *at += (size_t)payload;
    return true;
}

/* Counts the first value and all that it holds, and sets `*size` to its bytes. Returns 0 if that
 * value is malformed, cut short, too large or nested too deeply. */
static size_t count_values(inprof_text bytes, size_t *size) {
    uint64_t missing[MOST_NESTING + 1] = {1}, values = 1, children;
    size_t depth = 0, at = 0;
    for (;;) {
        while (missing[depth] == 0) {
            *size = at;
            if (depth-- == 0) return (size_t)values;
        }
        missing[depth]--;
        if (!skip_head(bytes, &at, &children)) return 0;
        if (children == 0) continue;
        values += children;
        if (values > MOST_VALUES || depth == MOST_NESTING) return 0;
        missing[++depth] = children;
    }
}

size_t inp_unpack_value_size(inprof_text bytes) {
    size_t size;
    return count_values(bytes, &size) ? size : 0;
}

bool inp_unpack_scalar(inprof_text bytes, msgpack_object *out) {
    size_t size;
    msgpack_object no_items;
    return count_values(bytes, &size) == 1 && size == bytes.size &&
           inp_unpack_objects(bytes, out, &no_items);
}

inprof_text inp_unpack_map_fields(inprof_text bytes, uint32_t *count) {
    enum { FIRST_FIXMAP = 0x80, LAST_FIXMAP = 0x8f, MAP_16 = 0xde, MAP_32 = 0xdf };
    unsigned char first = bytes.size ? (unsigned char)*bytes.data : 0;
    bool is_map =
        (first >= FIRST_FIXMAP && first <= LAST_FIXMAP) || first == MAP_16 || first == MAP_32;
    size_t at = 0;
    uint64_t children = 0;
    if (!is_map || !skip_head(bytes, &at, &children)) at = bytes.size;
    *count = (uint32_t)(children / 2);
    return inp_text_from(bytes, at);
}

inp_unpack_status inp_unpack(inprof_text bytes, inp_unpacked *out) {
    inp_unpacked_free(out);
    size_t size, count = count_values(bytes, &size);
    if (count == 0 || size != bytes.size) return INP_UNPACK_REFUSED;
    out->items = malloc(count * sizeof *out->items);
    if (!out->items) return INP_UNPACK_NO_MEMORY;
    return inp_unpack_objects(bytes, &out->data, out->items) ? INP_UNPACK_DONE : INP_UNPACK_REFUSED;
}

void inp_unpacked_free(inp_unpacked *unpacked) {
    free(unpacked->items);
    *unpacked = (inp_unpacked){0};
}

const msgpack_object *inp_unpack_field(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *field = &map->via.map.ptr[i];
        inprof_text name;
        if (inp_unpack_text(&field->key, &name) && inp_text_is(name, key)) return &field->val;
    }
    return NULL;
}
