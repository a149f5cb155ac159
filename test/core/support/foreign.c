#include "foreign.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "profile/labels.h"

const char foreign_pprof[] =
    "6'' 6'samples' 6'count' 6'cpu' 6'microseconds' 6'main' 6'inlined' 6'a.go' 6'/lib/libfoo.so' "
    "6'route' 6'/cart' 6'size' 6'bytes' 6'pid' 6'thread_id' 6'0x10' "
    "2{3{1:9 2:10} 3{1:11 3:-4 4:12} 2:1 1:70 2:10000 1:9} "
    "2{1[5 9] 2[2 20000] 3{1:13 3:42} 3{1:14 2:15}} 2{2[3 30000]} "
    "5{2:5 1:20 4:7 5:3} 5{1:10 3:6 4:7} 3{1:4 2:4096 4:512 5:8} 99:1 98'unknown' "
    "4{1:9 4{1:20 2:4}} 4{4{1:10 2:8} 4{1:20 2:5} 1:70} 4{1:5 2:4 3:8244} "
    "1{1:1 2:2} 1{1:3 2:4} 9:1700000000000000000 10:2000000000 11{1:3 2:4} 12:10000";

static void put_varint(inp_buffer *out, uint64_t value) {
    do {
        unsigned char byte = (unsigned char)(value > 0x7f ? value | 0x80 : value);
        inp_buffer_append(out, &byte, 1);
    } while (value >>= 7);
}

static uint64_t take_number(const char **at) {
    char *end;
    long long number = strtoll(*at, &end, 10);
    assert_true(end > *at);
    *at = end;
    return (uint64_t)number;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_fields(const char **at, inp_buffer *out) {
    for (*at += strspn(*at, " "); **at && **at != '}'; *at += strspn(*at, " ")) {
        uint64_t tag = take_number(at);
        char opening = *(*at)++;
        put_varint(out, tag << 3 | (opening == ':' ? 0 : 2));
        if (opening == ':') {
            put_varint(out, take_number(at));
            continue;
        }
        inp_buffer inner = {0};
        if (opening == '{') put_fields(at, &inner);
        while (opening == '[' && **at != ']')
            put_varint(&inner, take_number(at));
        while (opening == '\'' && **at != '\'')
            inp_buffer_append(&inner, (*at)++, 1);
        ++*at;
        put_varint(out, inner.size);
        inp_buffer_append(out, inner.data, inner.size);
        inp_buffer_free(&inner);
    }
}

void foreign_message(const char *fields, inp_buffer *out) {
    put_fields(&fields, out);
}

void foreign_write_message(const char *path, const char *fields) {
    inp_buffer bytes = {0};
    foreign_message(fields, &bytes);
    rec_move_to_file(path, &bytes);
}

void foreign_gzip(inprof_text bytes, inp_buffer *out) {
    z_stream stream = {.next_in = (Bytef *)bytes.data, .avail_in = (uInt)bytes.size};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, bytes.size) + 16;
    stream.next_out = inp_buffer_extend(out, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

static void put_sample(inp_buffer *out, const inprof_sample *sample) {
    for (size_t i = 0; i < sample->frame_count; i++) {
        const inprof_frame *frame = &sample->frames[i];
        inp_buffer_printf(out, "%s%.*s", i ? ";" : "", (int)frame->name.size, frame->name.data);
        if (frame->file.size)
            inp_buffer_printf(out, "@%.*s:%u", (int)frame->file.size, frame->file.data,
                              frame->line);
    }
    for (size_t i = 0; i < sample->value_count; i++)
        inp_buffer_printf(out, " %" PRId64, sample->values[i].amount);
}

const char *foreign_samples(const inprof_profile *profile) {
    static inp_buffer out;
    inp_buffer_clear(&out);
    inp_buffer_printf(&out, "%s", "");
    inprof_cursor *cursor = inprof_cursor_new(profile, NULL);
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++) {
        put_sample(&out, inprof_cursor_next(cursor));
        inp_labels labels = inp_labels_of(profile, INP_ITEMS(profile->events, inp_event)[i].site);
        for (inprof_tag label; inp_labels_next(&labels, &label);)
            inp_buffer_printf(&out, " %.*s=%.*s", (int)label.key.size, label.key.data,
                              (int)label.value.size, label.value.data);
        inp_buffer_printf(&out, "\n");
    }
    inprof_cursor_free(cursor);
    return out.data;
}

void foreign_assert_reads(const char *path, const char *samples, const char *warning) {
    inprof_profile *profile = rec_load(path);
    assert_string_equal(foreign_samples(profile), samples);
    const char *first = inprof_profile_warning(profile, 0);
    if (warning)
        assert_contains(first ? first : "", warning);
    else
        assert_string_equal(first ? first : "", "");
    inprof_profile_free(profile);
}

void foreign_assert_refused(const char *path, const char *why) {
    inprof_error error;
    assert_null(inprof_load(&path, 1, &error));
    assert_contains(error.message, why);
}
