#include "format/unpack.h"

#include "base/text.h"

/* msgpack-c allocates 24 bytes for each item that an array claims, before it has seen any, and it
 * reports deep nesting as a lack of memory. So the shape is checked before it gets the bytes. */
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

static bool is_one_modest_value(inprof_text bytes) {
    uint64_t missing[MOST_NESTING + 1] = {1}, values = 1, children;
    size_t depth = 0, at = 0;
    for (;;) {
        while (missing[depth] == 0)
            if (depth-- == 0) return at == bytes.size;
        missing[depth]--;
        if (!skip_head(bytes, &at, &children)) return false;
        if (children == 0) continue;
        values += children;
        if (values > MOST_VALUES || depth == MOST_NESTING) return false;
        missing[++depth] = children;
    }
}

inp_unpack_status inp_unpack(inprof_text bytes, msgpack_unpacked *out) {
    if (!is_one_modest_value(bytes)) return INP_UNPACK_REFUSED;
    size_t at = 0;
    msgpack_unpack_return result = msgpack_unpack_next(out, bytes.data, bytes.size, &at);
    if (result == MSGPACK_UNPACK_SUCCESS) return INP_UNPACK_DONE;
    /* The bytes are sound, and some releases report a failed allocation as a parse error. */
    return INP_UNPACK_NO_MEMORY;
}

const msgpack_object *inp_unpack_field(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *field = &map->via.map.ptr[i];
        inprof_text name;
        if (inp_unpack_text(&field->key, &name) && inp_text_is(name, key)) return &field->val;
    }
    return NULL;
}
