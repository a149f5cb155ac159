/* Recordings that are cut, damaged, malformed or from a later release. */
#include <stdio.h>
#include <stdlib.h>

#include "support/recordings.h"

static inprof_profile *load_bytes(inprof_text bytes, inprof_error *error) {
    rec_write_file("x.inprof", bytes);
    return inprof_load(&(const char *){"x.inprof"}, 1, error);
}

static void a_cut_at_any_byte_reads_up_to_the_cut(void **state) {
    (void)state;
    inp_buffer bytes = {0}, marks = {0};
    rec_random(7, 8, &bytes, &marks);
    const rec_mark *next = INP_ITEMS(marks, rec_mark);
    rec_mark whole = {0};
    for (size_t cut = 0; cut <= bytes.size; cut++) {
        if (cut == next->end) whole = *next++;
        inprof_profile *profile = load_bytes((inprof_text){bytes.data, cut}, NULL);
        assert_non_null(profile);
        assert_int_equal(profile->stats.samples, whole.samples);
        assert_int_equal(profile->stats.cpu, whole.cpu);
        /* Cut between two blocks, a recording is a whole and shorter one. */
        bool noticed = cut == 0 || cut != whole.end;
        assert_int_equal(rec_warning_count(profile), noticed);
        char expected[64];
        snprintf(expected, sizeof expected, "x.inprof is cut short at byte %zu:", cut);
        if (noticed) assert_contains(inprof_profile_warning(profile, 0), expected);
        inprof_profile_free(profile);
    }
    inp_buffer_free(&bytes);
    inp_buffer_free(&marks);
}

static void a_flipped_byte_costs_exactly_the_rest_of_its_chunk(void **state) {
    (void)state;
    inp_buffer bytes = {0}, marks = {0};
    rec_random(7, 5, &bytes, &marks);
    rec_random(8, 3, &bytes, &marks);
    const rec_mark *mark = INP_ITEMS(marks, rec_mark);
    size_t count = INP_COUNT(marks, rec_mark);
    for (size_t at = 0, block = 0; at < bytes.size; at++) {
        if (at == mark[block].end) block++;
        size_t last = block;
        while (last + 1 < count && !mark[last + 1].opens_chunk)
            last++;
        uint64_t cost = mark[last].cpu - (block ? mark[block - 1].cpu : 0);
        unsigned char *byte = (unsigned char *)bytes.data + at, bit = (unsigned char)(1U << at % 8);
        *byte ^= bit;
        inprof_profile *profile = load_bytes(inp_buffer_text(&bytes), NULL);
        *byte ^= bit;
        assert_non_null(profile);
        assert_int_equal(profile->stats.cpu, mark[count - 1].cpu - cost);
        assert_int_equal(rec_warning_count(profile), 1);
        inprof_profile_free(profile);
    }
    inp_buffer_free(&bytes);
    inp_buffer_free(&marks);
}

/* With its checksum made right, a changed byte gets as far as the writers and the report. */
static void any_body_gives_a_profile_whose_totals_agree(void **state) {
    (void)state;
    inp_buffer bytes = {0}, marks = {0};
    rec_random(3, 1, &bytes, &marks);
    unsigned char *body = (unsigned char *)bytes.data + INP_BLOCK_HEAD_SIZE;
    size_t size = bytes.size - INP_BLOCK_HEAD_SIZE;
    static const unsigned char changes[] = {0x00, 0x02, 0x7f, 0x80, 0x90, 0xa0, 0xdd, 0xff};
    for (size_t i = 0; i < size * sizeof changes; i++) {
        unsigned char kept = body[i % size];
        inp_buffer changed = {0};
        body[i % size] = changes[i / size];
        rec_block((inprof_text){(char *)body, size}, &changed);
        body[i % size] = kept;
        inprof_error error;
        inprof_profile *profile = load_bytes(inp_buffer_text(&changed), &error);
        inp_buffer_free(&changed);
        if (!profile) {
            assert_contains(error.message, "mode");
            continue;
        }
        uint64_t cpu = 0;
        for (uint32_t site = 0; site < profile->sites.count; site++)
            cpu += (uint64_t)inp_total_at(profile, site)->of[INP_TYPE_CPU];
        assert_int_equal(cpu, profile->stats.cpu);
        char *report = inprof_profile_report(profile, NULL, 0, NULL);
        assert_true(report && inp_text_is_valid(inp_text_of(report)));
        free(report);
        inprof_profile_free(profile);
    }
    inp_buffer_free(&bytes);
    inp_buffer_free(&marks);
}

/* The body extends a chunk of 1 sample, and is followed by a chunk of 2. */
static inprof_profile *load_with_body(inprof_text body) {
    inp_buffer bytes = {0};
    rec_plain(rec_process("a", 1), "main", 1, &bytes);
    rec_block(body, &bytes);
    rec_plain(rec_process("b", 2), "main", 2, &bytes);
    rec_move_to_file("x.inprof", &bytes);
    return rec_load("x.inprof");
}

static void assert_skipped(inprof_text body, const char *why) {
    inprof_profile *profile = load_with_body(body);
    assert_int_equal(profile->stats.samples, 3);
    assert_contains(inprof_profile_warning(profile, 0), "x.inprof is damaged at byte");
    assert_contains(inprof_profile_warning(profile, 0), why);
    inprof_profile_free(profile);
}

/* In octal, which no letter continues: \20N is a map, \22N an array and \24N a string of N. */
#define BODY(field) REC_BYTES("\202\244time\1" field)

static void a_malformed_block_is_skipped_whole(void **state) {
    (void)state;
    assert_skipped(REC_BYTES("\200"), "`time`");
    assert_skipped(REC_BYTES("\220"), "malformed");
    assert_skipped(REC_BYTES("\201\244time\1\1"), "malformed");
    assert_skipped(BODY("\247samples\232\0\1\1\0\1\0\1\2\0\1"), "`samples`");
    assert_skipped(BODY("\247samples\225\0\2\1\0\1"), "`samples`");
    assert_skipped(BODY("\247samples\225\0\1\1\1\1"), "`samples`");
    assert_skipped(BODY("\247samples\225\0\1\1\0\377"), "`samples`");
    assert_skipped(BODY("\247samples\224\0\1\1\0"), "`samples`");
    assert_skipped(BODY("\247samples\225\317\177\377\377\377\377\377\377\377\1\1\0\1"),
                   "`samples`");
    assert_skipped(BODY("\246stacks\223\2\1\0"), "`stacks`"); /* its own caller */
    assert_skipped(BODY("\246stacks\223\0\0\0"), "`stacks`");
    assert_skipped(BODY("\251functions\221\223\1\240\0"), "`functions`");
    assert_skipped(BODY("\244tags\221\201\241k\1"), "`tags`");
    assert_skipped(BODY("\244gaps\221\221\0"), "`gaps`");
    assert_skipped(BODY("\247process\200"), "`process`");
}

static void hostile_sizes_and_nesting_are_refused(void **state) {
    (void)state;
    assert_skipped(BODY("\247samples\335\377\377\377\377"), "too large");
    assert_skipped(BODY("\241x\337\0\77\377\377"), "too large");
    inp_buffer body = {0};
    inp_buffer_printf(&body, "\202\244time\1\241x");
    for (int i = 0; i < 10000; i++)
        inp_buffer_printf(&body, "\221");
    inp_buffer_printf(&body, "\1");
    assert_skipped(inp_buffer_text(&body), "nested too deeply");

    inp_buffer_clear(&body);
    inp_buffer_printf(&body, "\202\244time\1\244tags\221\336\1\1");
    for (int i = 0; i < 0x101; i++)
        inp_buffer_printf(&body, "\243%03d\241v", i);
    assert_skipped(inp_buffer_text(&body), "`tags`");
    inp_buffer_free(&body);
}

static void what_a_later_release_adds_is_tolerated(void **state) {
    (void)state;
    inprof_profile *profile =
        load_with_body(REC_BYTES("\205\244time\1\243new\222\300\201\1\312\0\0\0\0"
                                 "\247threads\221\224\2\7\242t\377\303"
                                 "\247samples\225\0\2\1\0\1\244gaps\221\226\1\0\244moon\5\1\302"));
    assert_int_equal(profile->stats.samples, 4);
    assert_int_equal(profile->stats.lost[INP_CAUSE_STACK], 5);
    assert_int_equal(rec_warning_count(profile), 1);
    assert_contains(inprof_profile_warning(profile, 0), "unknown cause");
    char *samples = rec_describe_samples(profile);
    assert_contains(samples, "1/7 t\xef\xbf\xbd:");
    free(samples);
    inprof_profile_free(profile);
}

static void a_cut_recording_does_not_cost_the_one_appended_to_it(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    rec_plain(rec_process("a", 1), "main", 1000, &bytes);
    bytes.size = 50;
    rec_plain(rec_process("b", 2), "main", 2, &bytes);
    rec_move_to_file("x.inprof", &bytes);
    inprof_profile *profile = rec_load("x.inprof");
    assert_int_equal(profile->stats.samples, 2);
    assert_contains(inprof_profile_warning(profile, 0), "damaged at byte 0");
    inprof_profile_free(profile);
}

static void assert_refused(inprof_text bytes, const char *why) {
    inprof_error error;
    assert_null(load_bytes(bytes, &error));
    assert_int_equal(error.kind, INPROF_BAD_FILE);
    assert_contains(error.message, why);
}

static void what_cannot_be_understood_is_refused(void **state) {
    (void)state;
    assert_refused(REC_BYTES("print(1)\n"), "x.inprof is not a profile");
    assert_refused(REC_BYTES("a program that holds " INP_BLOCK_MAGIC " as a constant, and more"),
                   "x.inprof is not a profile");
    inp_buffer bytes = {0};
    inp_process_info process = rec_process("a", 1);
    process.mode = inp_text_of("heat");
    rec_plain(process, "main", 1, &bytes);
    assert_refused(inp_buffer_text(&bytes), "x.inprof was recorded in mode 'heat'");
    bytes.data[INP_BLOCK_MAGIC_SIZE] = 2;
    assert_refused(inp_buffer_text(&bytes), "x.inprof has format version 2");
    inp_buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_cut_at_any_byte_reads_up_to_the_cut),
        rec_test(a_flipped_byte_costs_exactly_the_rest_of_its_chunk),
        rec_test(any_body_gives_a_profile_whose_totals_agree),
        rec_test(a_malformed_block_is_skipped_whole),
        rec_test(hostile_sizes_and_nesting_are_refused),
        rec_test(what_a_later_release_adds_is_tolerated),
        rec_test(a_cut_recording_does_not_cost_the_one_appended_to_it),
        rec_test(what_cannot_be_understood_is_refused),
    };
    return cmocka_run_group_tests_name("damage", tests, NULL, NULL);
}
