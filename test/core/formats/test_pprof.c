/* The pprof writer, checked by a decoder that shares nothing with it. */
#include <inttypes.h>
#include <stdio.h>

#include "support/recordings.h"

static uint64_t take_varint(inprof_text *bytes) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        assert_true(bytes->size > 0 && shift < 64);
        unsigned char byte = (unsigned char)*bytes->data++;
        bytes->size--;
        value |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (byte < 0x80) return value;
    }
}

typedef struct field {
    bool found;
    uint64_t number;
    inprof_text bytes;
} field;

/* The next field with this tag, which is taken from `message` along with all before it. */
static field take(inprof_text *message, uint64_t tag) {
    while (message->size) {
        uint64_t key = take_varint(message);
        field next = {.found = true, .number = take_varint(message)};
        assert_true(key % 8 == 0 || (key % 8 == 2 && next.number <= message->size));
        if (key % 8 == 2) next.bytes = (inprof_text){message->data, next.number};
        message->data += next.bytes.size;
        message->size -= next.bytes.size;
        if (key / 8 == tag) return next;
    }
    return (field){0};
}

static field get(inprof_text message, uint64_t tag) {
    return take(&message, tag);
}

static inprof_text with_id(inprof_text profile, uint64_t tag, uint64_t id) {
    field item;
    do
        item = take(&profile, tag);
    while (item.found && get(item.bytes, 1).number != id);
    assert_true(item.found && id != 0);
    return item.bytes;
}

static void put_string(inp_buffer *out, inprof_text profile, uint64_t index, const char *after) {
    field string;
    do
        string = take(&profile, 6);
    while (index-- > 0);
    assert_true(string.found);
    inp_buffer_printf(out, "%.*s%s", (int)string.bytes.size, string.bytes.data, after);
}

static void put_pair(inp_buffer *out, inprof_text profile, inprof_text pair) {
    put_string(out, profile, get(pair, 1).number, "=");
    put_string(out, profile, get(pair, 2).number, " ");
}

static void put_sample(inp_buffer *out, inprof_text profile, inprof_text sample) {
    for (inprof_text values = get(sample, 2).bytes; values.size;)
        inp_buffer_printf(out, "%" PRIu64 " ", take_varint(&values));
    for (inprof_text ids = get(sample, 1).bytes; ids.size;) {
        inprof_text location = with_id(profile, 4, take_varint(&ids));
        assert_true(get(with_id(profile, 3, get(location, 2).number), 7).number);
        inprof_text line = get(location, 4).bytes;
        inprof_text function = with_id(profile, 5, get(line, 1).number);
        assert_int_equal(get(function, 3).number, 0);
        put_string(out, profile, get(function, 2).number, "@");
        put_string(out, profile, get(function, 4).number, ":");
        inp_buffer_printf(out, "%" PRIu64 ":%" PRIu64 " ", get(function, 5).number,
                          get(line, 2).number);
    }
    for (field label; (label = take(&sample, 3)).found;)
        put_pair(out, profile, label.bytes);
    inp_buffer_printf(out, "\n");
}

static inp_buffer export_and_decode(const char *recording) {
    inprof_profile *loaded = rec_load(recording);
    assert_true(inprof_profile_save(loaded, "out.pb.gz", NULL));
    inprof_profile_free(loaded);
    FILE *file = fopen("out.pb.gz", "rb");
    assert_true(file && fgetc(file) == 0x1f);
    if (file) fclose(file);

    inp_buffer bytes = rec_read_file("out.pb.gz"), out = {0};
    inprof_text profile = inp_buffer_text(&bytes), rest = profile;
    assert_true(get(profile, 6).found && get(profile, 6).bytes.size == 0);
    for (field type; (type = take(&rest, 1)).found;)
        put_pair(&out, profile, type.bytes);
    inp_buffer_printf(&out, "every %" PRIu64 " ", get(profile, 12).number);
    put_pair(&out, profile, get(profile, 11).bytes);
    inp_buffer_printf(&out, "from %" PRIu64 " for %" PRIu64 "\n", get(profile, 9).number,
                      get(profile, 10).number);
    rest = profile;
    for (field comment; (comment = take(&rest, 13)).found;)
        put_string(&out, profile, comment.number, "\n");
    rest = profile;
    for (field sample; (sample = take(&rest, 2)).found;)
        put_sample(&out, profile, sample.bytes);
    inp_buffer_free(&bytes);
    return out;
}

static void it_holds_totals_leaf_first_with_labels(void **state) {
    (void)state;
    rec_write_shop("shop");
    inp_buffer decoded = export_and_decode("shop");
    assert_string_equal(
        decoded.data,
        "samples=count cpu=nanoseconds every 10000000 cpu=nanoseconds"
        " from 1700000000000000000 for 1000000000\n"
        "Samples lost: ring 2, max_size 1\n"
        "Sampling ended early: the disk is full\n"
        "2 30000000 total@app.py:10:11 <module>@app.py:10:11"
        " env=prod route=/cart pid=42 thread_id=42 thread_name=main \n"
        "1 10000000 walk@app.py:10:11 walk@app.py:10:11 <module>@app.py:10:11"
        " env=test pid=42 thread_id=43 thread_name=worker \n"
        "1 5000000 walk@app.py:10:11 (truncated)@app.py:10:11 <module>@app.py:10:11"
        " pid=42 thread_id=43 thread_name=worker \n"
        "1 5000000 (native thread)@:0:0 env=prod pid=42 thread_id=0 thread_name=(other threads) \n"
        "2 20000000 (lost)@:0:0 env=prod pid=42 thread_id=42 thread_name=main \n"
        "0 30000000 (native thread)@:0:0 env=prod pid=42 thread_id=0 thread_name=(other threads) "
        "\n");
    inp_buffer_free(&decoded);
}

static void no_label_is_repeated_reserved_or_empty(void **state) {
    (void)state;
    inp_chunk_writer *writer = rec_writer(rec_process("a", 1));
    const inprof_tag tags[] = {{REC_BYTES("pid"), REC_BYTES("9")},
                               {REC_BYTES("pprof::base"), REC_BYTES("true")},
                               {REC_BYTES(""), REC_BYTES("x")}};
    inp_chunk_sample(writer, REC_START, inp_chunk_thread(writer, 1, 2, REC_BYTES("")), 0,
                     inp_chunk_tags(writer, tags, INP_LENGTH(tags)), 1);
    inp_buffer bytes = {0};
    rec_finish(writer, &bytes);
    rec_move_to_file("odd", &bytes);
    inp_buffer decoded = export_and_decode("odd");
    assert_contains(decoded.data, "\n1 1000 (native thread)@:0:0 env=prod pid=1 thread_id=2 \n");
    inp_buffer_free(&decoded);
}

static void a_string_larger_than_the_buffers_is_compressed_whole(void **state) {
    (void)state;
    inp_buffer name = {0}, bytes = {0};
    for (uint64_t noise = 1; name.size < 400000; noise = noise * 6364136223846793005U + 1)
        inp_buffer_printf(&name, "%" PRIx64, noise);
    rec_plain(rec_process("a", 1), name.data, 1, &bytes);
    rec_move_to_file("long", &bytes);
    inp_buffer decoded = export_and_decode("long");
    assert_non_null(memmem(decoded.data, decoded.size, name.data, name.size));
    inp_buffer_free(&decoded);
    inp_buffer_free(&name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(it_holds_totals_leaf_first_with_labels),
        rec_test(no_label_is_repeated_reserved_or_empty),
        rec_test(a_string_larger_than_the_buffers_is_compressed_whole),
    };
    return cmocka_run_group_tests_name("pprof", tests, NULL, NULL);
}
