#include "tags/tags.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

_Atomic uint64_t inp_tags_dropped;
_Atomic uint64_t inp_tags_cut;

/* This is a set in the making, whose text is borrowed. */
typedef struct draft {
    size_t count;
    size_t removals;
    inprof_tag entries[INP_MAX_TAG_ENTRIES];
} draft;

static size_t entries_of(const inprof_tags *tags, inprof_tag out[INP_MAX_TAG_ENTRIES]) {
    return tags ? inp_tag_entries((inprof_text){tags->bytes, tags->size}, out) : 0;
}

static void put(draft *set, inprof_tag tag) {
    size_t at = 0;
    while (at < set->count && !inp_text_equal(set->entries[at].key, tag.key))
        at++;
    bool is_new = at == set->count, removes = tag.value.size == 0;
    size_t removals = set->removals + removes - (!is_new && set->entries[at].value.size == 0);
    size_t values = set->count + is_new - removals;
    if (values > INPROF_MAX_TAGS || values + removals > INP_MAX_TAG_ENTRIES) {
        inp_tags_dropped++;
        return;
    }
    set->entries[at] = tag;
    set->count += is_new;
    set->removals = removals;
}

static char *append(char *at, const void *data, size_t size) {
    if (size) memcpy(at, data, size);
    return at + size;
}

static inprof_tags *allocate(size_t size) {
    inprof_tags *tags = malloc(sizeof *tags + size);
    if (tags) *tags = (inprof_tags){.references = 1, .size = (uint32_t)size};
    return tags;
}

static inline inprof_tags *seal(const inprof_tag *entries, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += sizeof(inp_tag_sizes) + entries[i].key.size + entries[i].value.size;
    inprof_tags *tags = allocate(size);
    if (!tags) return NULL;
    char *at = tags->bytes;
    for (const inprof_tag *tag = entries; tag < entries + count; tag++) {
        inp_tag_sizes sizes = {(uint16_t)tag->key.size, (uint16_t)tag->value.size};
        at = append(at, &sizes, sizeof sizes);
        at = append(at, tag->key.data, tag->key.size);
        at = append(at, tag->value.data, tag->value.size);
    }
    return tags;
}

static bool is_reserved(inprof_text key) {
    return inp_text_is(key, "pid") || inp_text_is(key, "thread_id") ||
           inp_text_is(key, "thread_name") || inp_text_is(key, "thread_state");
}

/* pprof ignores an empty key, and gives meanings of its own to those with this prefix. */
static bool is_unusable(inprof_text key) {
    return key.size == 0 || (key.size >= 7 && memcmp(key.data, "pprof::", 7) == 0);
}

static bool repair(inprof_text *text, inp_buffer *copies) {
    char *copy = malloc(INPROF_MAX_TAG_SIZE);
    if (!copy || !inp_buffer_append(copies, &copy, sizeof copy)) {
        free(copy);
        return false;
    }
    bool cut;
    *text = (inprof_text){copy, inp_text_repair(*text, copy, INPROF_MAX_TAG_SIZE, &cut)};
    inp_tags_cut += cut;
    return true;
}

/* Points `*text` at a repaired copy, which `copies` owns, if it is too long or not UTF-8. */
static inline bool tidy(inprof_text *text, inp_buffer *copies) {
    return (text->size <= INPROF_MAX_TAG_SIZE &&
            (inp_text_is_ascii(*text) || inp_text_is_valid(*text))) ||
           repair(text, copies);
}

static bool fill(draft *set, const inprof_tag *tags, size_t count, inp_buffer *copies,
                 inprof_error *error) {
    for (size_t i = 0; i < count; i++) {
        inprof_tag tag = tags[i];
        if (is_reserved(tag.key))
            return inp_fail(error, INPROF_BAD_ARGUMENT,
                            "the tag key '%.*s' is reserved, as are all of pid, thread_id, "
                            "thread_name and thread_state: choose another",
                            (int)tag.key.size, tag.key.data);
        if (is_unusable(tag.key))
            inp_tags_dropped++;
        else if (tidy(&tag.key, copies) && tidy(&tag.value, copies))
            put(set, tag);
        else
            return inp_fail_memory(error);
    }
    return true;
}

static inline bool is_plain(inprof_tag tag) {
    return tag.key.size <= INPROF_MAX_TAG_SIZE && tag.value.size <= INPROF_MAX_TAG_SIZE &&
           !is_reserved(tag.key) && !is_unusable(tag.key) && inp_text_is_ascii(tag.key) &&
           inp_text_is_ascii(tag.value);
}

static inprof_tags *seal_or_fail(const inprof_tag *entries, size_t count, inprof_error *error) {
    inprof_tags *tags = seal(entries, count);
    if (!tags) inp_fail_memory(error);
    return tags;
}

inprof_tags *inprof_tags_new(const inprof_tag *tags, size_t count, inprof_error *error) {
    if (count == 1 && is_plain(*tags)) return seal_or_fail(tags, 1, error); /* This is usual. */
    draft set;
    set.count = set.removals = 0;
    inp_buffer copies = {0};
    inprof_tags *sealed = fill(&set, tags, count, &copies, error)
                              ? seal_or_fail(set.entries, set.count, error)
                              : NULL;
    if (!copies.data) return sealed;
    for (size_t i = 0; i < INP_COUNT(copies, char *); i++)
        free(INP_ITEMS(copies, char *)[i]);
    inp_buffer_free(&copies);
    return sealed;
}

static bool share_a_key(const draft *set, const inprof_tag *tags, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < set->count; at++)
            if (inp_text_equal(set->entries[at].key, tags[i].key)) return true;
    return false;
}

static inprof_tags *join(const inprof_tags *outer, const inprof_tags *inner) {
    inprof_tags *tags = allocate((size_t)outer->size + inner->size);
    if (tags) append(append(tags->bytes, outer->bytes, outer->size), inner->bytes, inner->size);
    return tags;
}

inprof_tags *inp_tags_merge(const inprof_tags *outer, const inprof_tags *inner) {
    draft set;
    set.count = entries_of(outer, set.entries);
    inprof_tag added[INP_MAX_TAG_ENTRIES];
    size_t count = entries_of(inner, added);
    if (outer && inner && set.count + count <= INPROF_MAX_TAGS && !share_a_key(&set, added, count))
        return join(outer, inner); /* This is usual. */
    set.removals = 0;
    for (size_t i = 0; i < set.count; i++)
        set.removals += set.entries[i].value.size == 0;
    for (size_t i = 0; i < count; i++) /* Removals come first, since they make room. */
        if (added[i].value.size == 0) put(&set, added[i]);
    for (size_t i = 0; i < count; i++)
        if (added[i].value.size > 0) put(&set, added[i]);
    return seal(set.entries, set.count);
}

inprof_tags *inprof_tags_copy(const inprof_tags *block) {
    return inp_tags_merge(block, NULL);
}

size_t inprof_tags_list(const inprof_tags *tags, inprof_tag out[INPROF_MAX_TAGS]) {
    inprof_tag entries[INP_MAX_TAG_ENTRIES];
    size_t count = entries_of(tags, entries), listed = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i].value.size > 0) out[listed++] = entries[i];
    return listed;
}

inprof_tags *inprof_tags_retain(inprof_tags *tags) {
    if (tags) atomic_fetch_add_explicit(&tags->references, 1, memory_order_relaxed);
    return tags;
}

static bool was_last_reference(inprof_tags *tags) {
    return tags && (atomic_load_explicit(&tags->references, memory_order_acquire) == 1 ||
                    atomic_fetch_sub(&tags->references, 1) == 1);
}

void inprof_tags_release(inprof_tags *tags) {
    while (was_last_reference(tags)) {
        inprof_tags *outer = tags->outer;
        if (was_last_reference(tags->block)) free(tags->block); /* A block has no links. */
        free(tags);
        tags = outer;
    }
}
