/* The inside of an inprof_tags. Context: any, a signal handler included. */
#ifndef INP_CAPTURE_TAG_SET_H
#define INP_CAPTURE_TAG_SET_H

#include <stdatomic.h>
#include <string.h>

#include "inprof/runtime.h"

/* Removed keys have entries too, so that they can hide the tags of the process. */
#define INP_MAX_TAG_ENTRIES ((size_t)2 * INPROF_MAX_TAGS)

/* Either a block's own tags, or the result of laying `block` over `outer`. */
struct inprof_tags {
    inprof_name name; /* of `bytes` in the name log: all that the handler changes */
    _Atomic size_t references;
    inprof_tags *outer;
    inprof_tags *block;
    uint32_t nesting;
    uint32_t size;
    char bytes[]; /* for each entry an inp_tag_sizes, the key and the value */
};

typedef struct inp_tag_sizes {
    uint16_t key;
    uint16_t value;
} inp_tag_sizes;

#define INP_LARGEST_TAG_SET                                                                        \
    (INP_MAX_TAG_ENTRIES * (sizeof(inp_tag_sizes) + (size_t)2 * INPROF_MAX_TAG_SIZE))

/* Splits `bytes`, which may come from a damaged file, and returns the number of entries. */
static inline size_t inp_tag_entries(inprof_text bytes, inprof_tag out[INP_MAX_TAG_ENTRIES]) {
    size_t count = 0;
    inp_tag_sizes sizes;
    for (size_t at = 0; count < INP_MAX_TAG_ENTRIES && at + sizeof sizes <= bytes.size;) {
        memcpy(&sizes, bytes.data + at, sizeof sizes);
        const char *key = bytes.data + at + sizeof sizes;
        at += sizeof sizes + sizes.key + sizes.value;
        if (at > bytes.size) break;
        out[count++] = (inprof_tag){{key, sizes.key}, {key + sizes.key, sizes.value}};
    }
    return count;
}

/* Appends to the `size` bytes of a set those entries of `beneath` whose keys it lacks, as far as
 * a set may have them. `bytes` needs room for them all. Returns the new size. */
static inline size_t inp_tag_bytes_fill(char *bytes, size_t size, inprof_text beneath) {
    inprof_tag own[INP_MAX_TAG_ENTRIES], more[INP_MAX_TAG_ENTRIES];
    size_t own_count = inp_tag_entries((inprof_text){bytes, size}, own), values = 0;
    size_t count = own_count, more_count = inp_tag_entries(beneath, more);
    for (size_t i = 0; i < own_count; i++)
        values += own[i].value.size > 0;
    for (const inprof_tag *tag = more; tag < more + more_count; tag++) {
        bool is_left_out =
            count == INP_MAX_TAG_ENTRIES || (tag->value.size > 0 && values >= INPROF_MAX_TAGS);
        for (size_t i = 0; i < own_count; i++)
            is_left_out |= own[i].key.size == tag->key.size &&
                           memcmp(own[i].key.data, tag->key.data, tag->key.size) == 0;
        if (is_left_out) continue;
        size_t entry_size = sizeof(inp_tag_sizes) + tag->key.size + tag->value.size;
        memcpy(bytes + size, tag->key.data - sizeof(inp_tag_sizes), entry_size);
        size += entry_size;
        values += tag->value.size > 0;
        count++;
    }
    return size;
}

#endif
