/* Reads the `Profile` message of pprof's profile.proto. Its fields come in any order, and the names
 * usually last, so the whole message is held while its samples are summed. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"
#include "formats/pprof/types.h"
#include "formats/readers.h"
#include "profile/ending.h"
#include "profile/revisions.h"
#include "profile/users.h"

typedef struct sample {
    inp_values values;
    inp_import_thread thread;
    inp_state state;
    size_t value_count, location_count, tag_count;
    bool is_negative;
} sample;

typedef struct reader {
    inp_pprof file;
    inp_pprof_types types;
    inp_buffer locations; /* the sample's ids, leaf first */
    inp_pair tags[INP_PROFILE_MOST_TAGS];
    uint64_t frames_left;
    uint64_t negatives;
} reader;

static bool read_values(const reader *self, inprof_text bytes, sample *out) {
    for (uint64_t value;
         out->value_count < self->file.type_count && inp_take_varint(&bytes, &value);) {
        inp_pprof_meaning meaning = self->types.of[out->value_count++];
        if (!meaning.scale) continue;
        if (value > INT64_MAX)
            out->is_negative = true;
        else
            out->values.of[meaning.type] = inp_product((int64_t)value, meaning.scale);
    }
    return bytes.size == 0;
}

static bool read_locations(reader *self, inprof_text bytes, sample *out) {
    for (uint64_t id; inp_take_varint(&bytes, &id);)
        if (out->location_count++ <= INP_PROFILE_MOST_FRAMES)
            inp_buffer_append(&self->locations, &id, sizeof id);
    return bytes.size == 0;
}

static int digit_of(char byte) {
    if (byte >= '0' && byte <= '9') return byte - '0';
    int letter = byte | ('a' - 'A');
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* Decimal, or hexadecimal after `0x`. */
static bool parse_id(inprof_text text, bool may_be_negative, int64_t *id) {
    enum { MOST_DIGITS = 20 };
    bool is_negative = may_be_negative && inp_text_starts_with(text, "-");
    int base = inp_text_starts_with(text, "0x") ? 16 : 10;
    text = inp_text_from(text, base == 16 ? strlen("0x") : is_negative);
    if (text.size == 0 || text.size > MOST_DIGITS) return false;
    int64_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = digit_of(text.data[i]);
        if (digit < 0 || digit >= base || number > (INT64_MAX - digit) / base) return false;
        number = number * base + digit;
    }
    *id = is_negative ? -number : number;
    return true;
}

static uint32_t value_of_label(reader *self, const uint64_t *label, const char *place) {
    if (label[LABEL_TEXT]) return inp_pprof_string(&self->file, label[LABEL_TEXT], place);
    /* As for pprof, this is an empty text and no number. */
    if (!label[LABEL_NUMBER] && !label[LABEL_UNIT]) return 0;
    inprof_text unit = inp_pprof_text(&self->file, label[LABEL_UNIT]);
    char text[64];
    snprintf(text, sizeof text, "%" PRId64 "%s%.*s", (int64_t)label[LABEL_NUMBER],
             unit.size ? " " : "", unit.size < 32 ? (int)unit.size : 32, unit.data);
    return inp_profile_string(self->file.import->profile, inp_text_of(text));
}

static bool read_state(inprof_profile *profile, inp_pair *label, inp_state *state) {
    for (inp_state known = INP_STATE_RUNNING; known < INP_STATE_AWAIT; known++) {
        if (!inp_text_is(inp_string_at(profile, label->value), inp_state_labels[known])) continue;
        *state = known;
        return true;
    }
    label->key = inp_profile_string(profile, inp_text_of("thread_state_text"));
    return false;
}

/* Returns whether the label was one of those that tell the thread. Otherwise it is a tag. */
static bool read_thread_label(inprof_profile *profile, inp_pair *label, sample *out) {
    inp_import_thread *thread = &out->thread;
    inprof_text key = inp_string_at(profile, label->key);
    if (inp_text_is(key, "thread_state")) return read_state(profile, label, &out->state);
    if (inp_text_is(key, "thread_name")) {
        thread->name = label->value;
        return true;
    }
    bool is_pid = inp_text_is(key, "pid");
    if (!is_pid && !inp_text_is(key, "thread_id")) return false;
    if (parse_id(inp_string_at(profile, label->value), !is_pid,
                 is_pid ? &thread->pid : &thread->id))
        return true;
    /* A tag under a reserved key would never be shown. */
    label->key = inp_profile_string(profile, inp_text_of(is_pid ? "pid_text" : "thread_id_text"));
    return false;
}

static bool read_label(reader *self, inprof_text bytes, sample *out) {
    uint64_t numbers[LABEL_UNIT + 1];
    if (!inp_read_numbers(bytes, numbers, INP_LENGTH(numbers))) return false;
    if (out->tag_count > INP_PROFILE_MOST_TAGS) return true;
    inp_pair label = {.key = inp_pprof_string(&self->file, numbers[LABEL_KEY], bytes.data)};
    label.value = value_of_label(self, numbers, bytes.data);
    if (!label.key || !label.value || read_thread_label(self->file.import->profile, &label, out))
        return true;
    if (out->tag_count < INP_PROFILE_MOST_TAGS) self->tags[out->tag_count] = label;
    out->tag_count++;
    return true;
}

static bool parse_sample(reader *self, inprof_text bytes, sample *out) {
    inp_buffer_clear(&self->locations);
    for (inp_field field; inp_take_field(&bytes, &field);)
        if ((field.tag == SAMPLE_LOCATIONS && !read_locations(self, field.bytes, out)) ||
            (field.tag == SAMPLE_VALUES && !read_values(self, field.bytes, out)) ||
            (field.tag == SAMPLE_LABEL && !read_label(self, field.bytes, out)))
            return false;
    return bytes.size == 0 && out->value_count == self->file.type_count;
}

static bool refuse_sample(const reader *self, const char *place, int most, const char *things,
                          inprof_error *error) {
    return inp_fail(error, INPROF_BAD_FILE,
                    "%s has over %d %s, which is the limit, at unpacked byte %td",
                    self->file.import->name, most, things, place - self->file.message.data);
}

/* A task's await has the label of a thread's wait, and pprof adds up samples that look alike. */
static void add_values(inp_import *import, const sample *parsed, inp_site site) {
    inp_values own = parsed->values;
    if (site.state == INP_STATE_WAITING && own.of[INP_TYPE_AWAIT]) {
        inp_site task = site;
        task.state = INP_STATE_AWAIT;
        inp_import_add(import, parsed->thread, task,
                       &(inp_values){.of[INP_TYPE_AWAIT] = own.of[INP_TYPE_AWAIT]});
        own.of[INP_TYPE_AWAIT] = 0;
    }
    inp_import_add(import, parsed->thread, site, &own);
}

static bool add_sample(reader *self, const sample *parsed, const char *place, inprof_error *error) {
    inp_import *import = self->file.import;
    if (self->locations.failed) return inp_fail_memory(error);
    if (parsed->tag_count > INP_PROFILE_MOST_TAGS)
        return refuse_sample(self, place, INP_PROFILE_MOST_TAGS, "labels on a sample", error);
    uint32_t stack = INP_NODE_ROOT;
    size_t depth = 0;
    for (size_t i = INP_COUNT(self->locations, uint64_t); i > 0; i--) {
        uint64_t location = INP_ITEMS(self->locations, uint64_t)[i - 1];
        stack = inp_pprof_push(&self->file, stack, location, place, &depth);
        if (depth > INP_PROFILE_MOST_FRAMES)
            return refuse_sample(self, place, INP_PROFILE_MOST_FRAMES, "frames in a stack", error);
    }
    if (depth > self->frames_left)
        return refuse_sample(self, place, INP_MOST_FRAMES_PER_BYTE, "frames for each byte", error);
    self->frames_left -= depth;
    uint32_t tags = inp_profile_tag_set(import->profile, 0, self->tags, parsed->tag_count);
    add_values(import, parsed,
               (inp_site){.stack = stack, .tags = tags, .state = (uint16_t)parsed->state});
    return true;
}

static bool read_samples(reader *self, inprof_error *error) {
    inp_import *import = self->file.import;
    inprof_text rest = self->file.message;
    self->frames_left = INP_MOST_FRAMES_PER_BYTE * ((uint64_t)rest.size + INP_MEBIBYTE);
    for (inp_field field; inp_take_field(&rest, &field);) {
        if (field.tag != PROFILE_SAMPLE) continue;
        sample parsed = {0};
        if (!parse_sample(self, field.bytes, &parsed))
            inp_pprof_damage(&self->file, field.bytes.data, "skipped a malformed sample");
        else if (parsed.is_negative)
            self->negatives++;
        else if (memcmp(&parsed.values, &(inp_values){0}, sizeof parsed.values) != 0 &&
                 !add_sample(self, &parsed, field.bytes.data, error))
            return false;
        if (!inp_import_check(import, self->file.frames.size, error)) return false;
    }
    if (self->negatives)
        inp_profile_warn(import->profile,
                         "%s has negative values, as a comparison does: left out %" PRIu64
                         " of its samples",
                         import->name, self->negatives);
    return true;
}

static void describe_process(const inp_pprof *file) {
    inp_import *import = file->import;
    int64_t time = file->time <= INT64_MAX ? (int64_t)file->time : 0;
    int64_t duration = file->duration <= INT64_MAX ? (int64_t)file->duration : 0;
    import->process.start = time / 1000;
    import->process.end = inp_sum(time - time % 1000, duration) / 1000;
    uint64_t checksum = crc32(0, (const Bytef *)file->message.data, (uInt)file->message.size);
    import->identity = checksum << 32 | file->message.size;
}

/* A file that no function has is not among the profile's strings, and is passed over. */
static void read_revision(inprof_profile *profile, inprof_text words) {
    char number[16], *end;
    size_t size = words.size < sizeof number ? words.size : sizeof number - 1;
    snprintf(number, sizeof number, "%.*s", (int)size, words.data);
    inp_revision revision = strtoll(number, &end, 10);
    if (end == number || *end != ' ' || revision < INP_REVISION_SEVERAL || revision > UINT32_MAX)
        return;
    inprof_text name = inp_text_from(words, (size_t)(end - number) + 1);
    uint32_t file = name.size < (size_t)4 * PATH_MAX
                        ? inp_table_find(&profile->strings, name.data, name.size)
                        : 0;
    if (file && file != INP_NO_INDEX)
        inp_profile_add_revision(profile, INP_ANY_PROCESS, file, revision);
}

static bool read_number_after(inprof_text comment, const char *start, uint32_t *number) {
    char digits[16];
    if (!inp_text_starts_with(comment, start)) return false;
    comment = inp_text_from(comment, strlen(start));
    snprintf(digits, sizeof digits, "%.*s", (int)comment.size, comment.data);
    return inp_parse_count(digits, number);
}

static void read_comment(const inp_pprof *file, inprof_text comment) {
    inp_counters *counters = &file->import->process.counters;
    uint32_t number;
    if (read_number_after(comment, INP_PPROF_USER_COMMENT, &number))
        inp_profile_add_owner(file->import->profile, number);
    if (read_number_after(comment, INP_PPROF_BUSY_COMMENT, &number)) counters->busy = number;
    if (inp_text_starts_with(comment, INP_PPROF_SOURCE_COMMENT))
        read_revision(file->import->profile,
                      inp_text_from(comment, strlen(INP_PPROF_SOURCE_COMMENT)));
    if (!inp_text_starts_with(comment, INP_PPROF_ENDING_COMMENT)) return;
    comment = inp_text_from(comment, strlen(INP_PPROF_ENDING_COMMENT));
    for (inp_ending ending = 0; ending < INP_ENDING_COUNT; ending++)
        if (inp_text_is(comment, inp_ending_names[ending])) counters->ending = ending;
}

static void read_comments(const inp_pprof *file) {
    inprof_text rest = file->message;
    for (inp_field field; inp_take_field(&rest, &field);)
        for (uint64_t number;
             field.tag == PROFILE_COMMENT && inp_take_varint(&field.bytes, &number);)
            read_comment(file, inp_pprof_text(file, number));
}

static bool read_message(inp_import *import, inprof_text message, inprof_error *error) {
    reader self = {.file = {import, .message = message}};
    bool good = inp_pprof_index(&self.file, error) &&
                inp_pprof_choose_types(&self.file, &self.types, error) &&
                read_samples(&self, error);
    if (good) {
        describe_process(&self.file);
        read_comments(&self.file);
        inp_pprof_apply_period(&self.types, import);
    }
    inp_pprof_free(&self.file);
    inp_buffer_free(&self.locations);
    return good;
}

static bool read_whole(inp_stream *stream, const char *name, inp_buffer *out, inprof_error *error) {
    while (inp_stream_read(stream, out))
        if (out->size > INP_MOST_PPROF_BYTES)
            return inp_fail(error, INPROF_BAD_FILE,
                            "%s is a pprof file of over %d MiB unpacked, which is the limit", name,
                            INP_MOST_PPROF_BYTES / INP_MEBIBYTE);
    return inp_stream_check(stream, name, error);
}

bool inp_read_pprof(inprof_profile *profile, inp_stream *stream, const char *name,
                    inprof_error *error) {
    inp_import import = inp_import_begin(profile, name);
    inp_buffer message = {0};
    bool good = read_whole(stream, name, &message, error) &&
                read_message(&import, inp_buffer_text(&message), error);
    inp_buffer_free(&message);
    good = good && inp_import_commit(&import, error);
    inp_import_free(&import);
    return good;
}
