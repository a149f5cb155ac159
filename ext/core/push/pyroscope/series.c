#include "push/pyroscope/series.h"

#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "options/destination.h"
#include "profile/labels.h"

#define OTHER "(other)"

/* The server takes 30 labels, of which a request has up to 3, and 5,000 series from a tenant. */
enum { MOST_LABELS = 27, MOST_KEYS = 500, MOST_VALUES = 500, MOST_SETS = 3000 };
enum { LONGEST_KEY = 960, LONGEST_VALUE = 2048, MOST_WARNINGS = 100 };
#define HOUR INT64_C(3600000000)

typedef struct label {
    char key[LONGEST_KEY + 2 * MOST_LABELS];
    char value[LONGEST_VALUE + 1];
    bool is_id;
} label;

static uint64_t hash_more(uint64_t hash, const char *string) {
    return inp_text_fingerprint(hash, (inprof_text){string, strlen(string) + 1});
}

static bool should_log(inp_series *series, const char *topic) {
    bool added = false;
    if (series->warnings.count < MOST_WARNINGS)
        inp_table_intern(&series->warnings, topic, strlen(topic), &added);
    return added;
}

/* Returns whether the table has the hash, which it adds if there is room. */
static bool admit(inp_table *table, uint64_t hash, bool has_room, bool *added) {
    *added = false;
    table->key_size = sizeof hash;
    return (has_room ? inp_table_intern(table, &hash, sizeof hash, added)
                     : inp_table_find(table, &hash, sizeof hash)) != INP_NO_INDEX;
}

static bool is_letter(uint32_t character) {
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

/* Two underscores begin the server's own names. */
static void write_key(inprof_text text, char *key) {
    size_t size = 0;
    for (size_t at = 0; at < text.size && size < LONGEST_KEY;) {
        uint32_t character = inp_text_next(text, &at);
        bool is_digit = character >= '0' && character <= '9';
        if (is_digit && size == 0) key[size++] = '_';
        if (is_digit || is_letter(character))
            key[size++] = (char)character;
        else if (size != 1 || key[0] != '_')
            key[size++] = '_';
    }
    key[size] = '\0';
}

static bool is_hex(inprof_text value, size_t digits) {
    for (size_t i = 0; i < value.size; i++)
        if (!value.data[i] || !strchr("0123456789abcdef", value.data[i])) return false;
    return value.size == digits;
}

/* The server keeps a span_id and a trace_id with each sample, and makes no series of them. */
static bool is_id(inprof_tag tag) {
    return (inp_text_is(tag.key, "span_id") && is_hex(tag.value, 16)) ||
           (inp_text_is(tag.key, "trace_id") && is_hex(tag.value, 32));
}

/* The server would drop a tag of one of these names, or take it for a span's id. */
static bool is_taken(const label *labels, size_t count) {
    const label *last = &labels[count];
    const char *const own[] = {"service_name", "profile_id", "span_id", "trace_id"};
    for (size_t i = 0; i < INP_LENGTH(own) && !last->is_id; i++)
        if (strcmp(last->key, own[i]) == 0) return true;
    for (size_t i = 0; i < count; i++)
        if (strcmp(labels[i].key, last->key) == 0) return true;
    return false;
}

/* Replaces a value that is one too many for its key. Returns false if the key is one too many. */
static bool cap(inp_series *series, label *self) {
    uint64_t hash = hash_more(INP_FINGERPRINT_SEED, self->key);
    bool added;
    if (!admit(&series->keys, hash, series->keys.count < MOST_KEYS, &added) ||
        (added && !inp_buffer_append(&series->value_counts, &(uint32_t){0}, sizeof(uint32_t)))) {
        if (should_log(series, " keys"))
            inp_log("warning: tags have over %d keys, so further ones are not pushed", MOST_KEYS);
        return false;
    }
    uint32_t index = inp_table_find(&series->keys, &hash, sizeof hash);
    if (index >= INP_COUNT(series->value_counts, uint32_t)) return false;
    uint32_t *count = INP_ITEMS(series->value_counts, uint32_t) + index;
    if (!admit(&series->values, hash_more(hash, self->value), *count < MOST_VALUES, &added)) {
        snprintf(self->value, sizeof self->value, OTHER);
        if (should_log(series, self->key))
            inp_log("warning: the tag %.200s has over %d values, and each makes a series. Further "
                    "ones are pushed as " OTHER,
                    self->key, MOST_VALUES);
    }
    *count += added;
    return true;
}

static size_t list_labels(inp_series *series, const inprof_profile *profile, uint32_t site,
                          label labels[MOST_LABELS]) {
    size_t count = 0;
    inp_labels all = inp_labels_of(profile, site);
    for (inprof_tag tag; inp_labels_next(&all, &tag);) {
        if (inp_label_is_optional(tag.key) && !inp_label_is_asked_for(series->asked_for, tag.key))
            continue;
        if (count == MOST_LABELS) {
            if (should_log(series, " labels"))
                inp_log("warning: a sample has over %d tags, so those that come last in the "
                        "alphabet are not pushed",
                        MOST_LABELS);
            break;
        }
        label *self = &labels[count];
        self->is_id = is_id(tag);
        self->value[inp_text_repair(tag.value, self->value, LONGEST_VALUE, NULL)] = '\0';
        write_key(tag.key, self->key);
        for (size_t size = strlen(self->key); is_taken(labels, count); size += 2)
            memcpy(self->key + size, "_2", sizeof "_2");
        count += self->is_id || cap(series, self);
    }
    return count;
}

/* Tags that are each within bounds can still multiply. */
static void cap_set(inp_series *series, label *labels, size_t count) {
    uint64_t hash = INP_FINGERPRINT_SEED;
    bool added;
    for (const label *self = labels; self < labels + count; self++)
        if (!self->is_id) hash = hash_more(hash_more(hash, self->key), self->value);
    if (admit(&series->sets, hash, series->sets.count < MOST_SETS, &added)) return;
    if (should_log(series, " sets"))
        inp_log("warning: the tags make over %d series. In further ones, those that have many "
                "values are pushed as " OTHER,
                MOST_SETS);
    enum { FEW_VALUES = 8 };
    for (label *self = labels; self < labels + count; self++) {
        hash = hash_more(INP_FINGERPRINT_SEED, self->key);
        uint32_t index = inp_table_find(&series->keys, &hash, sizeof hash);
        if (!self->is_id && INP_ITEMS(series->value_counts, uint32_t)[index] > FEW_VALUES)
            snprintf(self->value, sizeof self->value, OTHER);
    }
}

uint32_t inp_series_of(inp_series *series, inprof_profile *profile, uint32_t site) {
    label labels[MOST_LABELS];
    inp_pair pairs[MOST_LABELS];
    size_t count = list_labels(series, profile, site, labels);
    cap_set(series, labels, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (inp_pair){inp_profile_string(profile, inp_text_of(labels[i].key)),
                              inp_profile_string(profile, inp_text_of(labels[i].value))};
    return inp_profile_tag_set(profile, 0, pairs, count);
}

static void forget(inp_series *series) {
    inp_table_free(&series->keys);
    inp_buffer_free(&series->value_counts);
    inp_table_free(&series->values);
    inp_table_free(&series->sets);
}

void inp_series_set_time(inp_series *series, int64_t time) {
    if (time - series->began < HOUR) return;
    series->began = time;
    forget(series);
}

void inp_series_free(inp_series *series) {
    forget(series);
    inp_table_free(&series->warnings);
}
