/* The inside of an inprof_tags. Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_TAG_SET_H
#define INP_LIVE_CAPTURE_TAG_SET_H

#include <stdatomic.h>
#include <string.h>

#include "inprof/runtime.h"

/* A set has at most this many entries. Removed keys have entries too, so that they can hide the
 * tags of the process. */
#define INP_MAX_TAG_ENTRIES ((size_t)2 * INPROF_MAX_TAGS)

/* This is either a block's own tags, or the result of laying `block` over `outer`. */
struct inprof_tags {
    inprof_name name; /* It names `bytes` in the name log. The handler changes nothing else. */
    _Atomic size_t references;
    inprof_tags *outer;
    inprof_tags *block;
    uint32_t nesting;
    uint32_t size;
    char bytes[]; /* Each entry is an inp_tag_sizes, the key and the value. */
};

/* This is the head of a set's entry. */
typedef struct inp_tag_sizes {
    uint16_t key;
    uint16_t value;
} inp_tag_sizes;

/* A set has at most this many bytes. */
#define INP_LARGEST_TAG_SET                                                                        \
    (INP_MAX_TAG_ENTRIES * (sizeof(inp_tag_sizes) + (size_t)2 * INPROF_MAX_TAG_SIZE))

/* Takes the first entry off `*rest`, which may come from a damaged file. Returns false if it has
 * none. */
static inline bool inp_tag_next(inprof_text *rest, inprof_tag *tag) {
    inp_tag_sizes sizes;
    if (rest->size < sizeof sizes) return false;
    memcpy(&sizes, rest->data, sizeof sizes);
    size_t size = sizeof sizes + sizes.key + sizes.value;
    if (size > rest->size) return false;
    const char *key = rest->data + sizeof sizes;
    *tag = (inprof_tag){{key, sizes.key}, {key + sizes.key, sizes.value}};
    *rest = (inprof_text){rest->data + size, rest->size - size};
    return true;
}

/* Splits `bytes`, and returns the number of entries. */
static inline size_t inp_tag_entries(inprof_text bytes, inprof_tag out[INP_MAX_TAG_ENTRIES]) {
    size_t count = 0;
    while (count < INP_MAX_TAG_ENTRIES && inp_tag_next(&bytes, &out[count]))
        count++;
    return count;
}

/* Returns whether a set lacks the tag's key, and has room for it. */
static inline bool inp_tag_bytes_admit(inprof_text bytes, inprof_tag tag) {
    size_t count = 0, values = tag.value.size > 0;
    for (inprof_tag own; count < INP_MAX_TAG_ENTRIES && inp_tag_next(&bytes, &own); count++) {
        if (own.key.size == tag.key.size && memcmp(own.key.data, tag.key.data, tag.key.size) == 0)
            return false;
        values += own.value.size > 0;
    }
    return count < INP_MAX_TAG_ENTRIES && values <= INPROF_MAX_TAGS;
}

/* Appends to the `size` bytes of a set those entries of `beneath` that it admits. `bytes` needs
 * room for them all. Returns the new size. */
static inline size_t inp_tag_bytes_fill(char *bytes, size_t size, inprof_text beneath) {
    inprof_tag tag;
    for (size_t i = 0; i < INP_MAX_TAG_ENTRIES && inp_tag_next(&beneath, &tag); i++) {
        if (!inp_tag_bytes_admit((inprof_text){bytes, size}, tag)) continue;
        size_t entry_size = sizeof(inp_tag_sizes) + tag.key.size + tag.value.size;
        memcpy(bytes + size, tag.key.data - sizeof(inp_tag_sizes), entry_size);
        size += entry_size;
    }
    return size;
}

#endif
