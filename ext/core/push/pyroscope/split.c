#include "push/pyroscope/split.h"

#include "base/table.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"
#include "push/pyroscope/request.h"
#include "push/shards.h"

/* The server takes profiles of one series and time for copies. The requests of a window are a
 * millisecond apart, so a shard's time is moved past all of those. */
#define SHARD_NANOSECONDS UINT64_C(101000000)

/* An item is known by the field of the profile that holds it, and by its number. */
typedef struct item {
    uint64_t table, number;
} item;

typedef struct excerpt {
    inp_table needed; /* item */
    inp_buffer pprof;
} excerpt;

/* Notes the items of `table` that the message's fields with this tag refer to. */
static void need(excerpt *self, uint64_t table, inprof_text message, uint64_t tag) {
    for (inp_field field; inp_take_field(&message, &field);)
        for (item key = {table, 0}; field.tag == tag && inp_take_varint(&field.bytes, &key.number);)
            self->pprof.failed |=
                inp_table_intern(&self->needed, &key, sizeof key, NULL) == INP_NO_INDEX;
}

/* Calls `need` for each of the inner messages that have the tag `outer`. */
static void need_within(excerpt *self, uint64_t table, inprof_text message, uint64_t outer,
                        uint64_t tag) {
    for (inp_field field; inp_take_field(&message, &field);)
        if (field.tag == outer) need(self, table, field.bytes, tag);
}

static bool is_needed(const excerpt *self, uint64_t table, uint64_t number) {
    return inp_table_find(&self->needed, &(item){table, number}, sizeof(item)) != INP_NO_INDEX;
}

static void need_all_of(excerpt *self, inp_field field) {
    static const struct {
        uint64_t holder, outer, tag, table;
    } references[] = {
        {PROFILE_SAMPLE, 0, SAMPLE_LOCATIONS, PROFILE_LOCATION},
        {PROFILE_SAMPLE, SAMPLE_LABEL, LABEL_KEY, PROFILE_STRING},
        {PROFILE_SAMPLE, SAMPLE_LABEL, LABEL_TEXT, PROFILE_STRING},
        {PROFILE_LOCATION, LOCATION_LINE, LINE_FUNCTION, PROFILE_FUNCTION},
        {PROFILE_FUNCTION, 0, FUNCTION_NAME, PROFILE_STRING},
        {PROFILE_FUNCTION, 0, FUNCTION_FILE, PROFILE_STRING},
        {PROFILE_MAPPING, 0, MAPPING_FILE, PROFILE_STRING},
        {PROFILE_MAPPING, 0, MAPPING_BUILD_ID, PROFILE_STRING},
        {PROFILE_SAMPLE_TYPE, 0, TYPE_NAME, PROFILE_STRING},
        {PROFILE_SAMPLE_TYPE, 0, TYPE_UNIT, PROFILE_STRING},
        {PROFILE_PERIOD_TYPE, 0, TYPE_NAME, PROFILE_STRING},
        {PROFILE_PERIOD_TYPE, 0, TYPE_UNIT, PROFILE_STRING},
    };
    for (size_t i = 0; i < INP_LENGTH(references); i++) {
        if (references[i].holder != field.tag) continue;
        if (references[i].outer)
            need_within(self, references[i].table, field.bytes, references[i].outer,
                        references[i].tag);
        else
            need(self, references[i].table, field.bytes, references[i].tag);
    }
}

/* Our writer puts each item before those that it refers to, so one pass is enough. A string that is
 * not needed stays, empty, so that the others keep their numbers. Returns whether it kept a sample.
 */
static bool copy_shards(excerpt *self, inprof_text pprof, uint64_t shards) {
    uint64_t count = 0, sample = 0, string = 0, numbers[LOCATION_ID + 1];
    bool has_sample = false;
    inp_field field;
    for (inprof_text rest = pprof; inp_take_field(&rest, &field);)
        count += field.tag == PROFILE_SAMPLE;
    while (count && inp_take_field(&pprof, &field)) {
        if (field.tag == PROFILE_SAMPLE) {
            if (!inp_shards_have(shards, sample++, count)) continue;
            has_sample = true;
        } else if (field.tag == PROFILE_LOCATION || field.tag == PROFILE_FUNCTION) {
            if (!inp_read_numbers(field.bytes, numbers, INP_LENGTH(numbers)) ||
                !is_needed(self, field.tag, numbers[LOCATION_ID]))
                continue;
        } else if (field.tag == PROFILE_STRING) {
            if (!is_needed(self, field.tag, string++)) field.bytes.size = 0;
        } else if (field.tag == PROFILE_TIME) {
            field.number += (uint64_t)__builtin_ctzll(shards) * SHARD_NANOSECONDS;
        }
        need_all_of(self, field);
        if (field.wire == INP_WIRE_VARINT)
            inp_put_number(&self->pprof, (unsigned)field.tag, field.number);
        else
            inp_put_bytes(&self->pprof, (unsigned)field.tag, field.bytes);
    }
    return has_sample;
}

bool inp_pyroscope_cut(inp_buffer *body, uint64_t shards) {

    excerpt self = {.needed.key_size = sizeof(item)};
    inp_buffer labels = {0}, pprof = {0};
    bool good = inp_pyroscope_request_unpack(inp_buffer_text(body), &labels, &pprof);
    inp_buffer_clear(body);
    if (good && copy_shards(&self, inp_buffer_text(&pprof), shards))
        good = inp_pyroscope_request_pack(&labels, &self.pprof, body);
    inp_table_free(&self.needed);
    inp_buffer_free(&self.pprof);
    inp_buffer_free(&labels);
    inp_buffer_free(&pprof);
    return good;
}
