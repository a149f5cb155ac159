/* The rows of wall and alloc mode: written, read back, clipped, converted and damaged. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/breakdown.h"
#include "load/load.h"
#include "support/foreign.h"
#include "support/mode_recordings.h"
#include "support/profiles.h"

static inp_breakdown split_of(inprof_profile *profile) {
    inp_breakdown split = inp_breakdown_of(profile, inp_all_sites(profile));
    inprof_profile_free(profile);
    return split;
}

static void assert_same(inp_breakdown a, inp_breakdown b) {
    assert_memory_equal(&a, &b, sizeof a);
}

static const inp_breakdown whole_wall = {{{130, 250 * REC_MS, 1400 * REC_MS, 800 * REC_MS}},
                                         {0, 300 * REC_MS, 900 * REC_MS, 200 * REC_MS}};

static inprof_profile *saved(inprof_profile *profile, const char *path) {
    assert_true(inprof_profile_save(profile, path, NULL));
    inprof_profile_free(profile);
    profile = rec_load(path);
    assert_int_equal(rec_warning_count(profile), 0);
    return profile;
}

static char *describe(const inprof_profile *profile) {
    char *samples = rec_describe_samples(profile), *stats = rec_describe_stats(profile);
    inp_buffer text = {0};
    inp_buffer_printf(&text, "%s%s", samples, stats);
    free(samples);
    free(stats);
    return text.data;
}

static void assert_survives(const char *path, const char *type, const char *part) {
    inprof_profile *whole = rec_load(path),
                   *copy = saved(made_filter(whole, NULL, type), "copy.inprof");
    char *before = describe(whole), *after = describe(copy);
    assert_contains(before, part);
    assert_string_equal(before, after);
    assert_same(split_of(whole), split_of(copy));
    free(before);
    free(after);
}

static void recordings_lose_nothing_whatever_type_is_shown(void **state) {
    (void)state;
    rec_write_wall("wall.inprof");
    assert_same(split_of(rec_load("wall.inprof")), whole_wall);
    assert_survives("wall.inprof", "type=cpu",
                    "idle@app.py:11 env=prod samples 30 cpu 0 wall 300000000 await 0\n");
    rec_write_alloc("alloc.inprof", INP_ALLOC_TYPES);
    assert_survives("alloc.inprof", "type=alloc_objects",
                    "(lost)@:0 env=prod samples 1 alloc_objects 10 alloc_space 524288\n");
    rec_write_alloc("ruby.inprof", INP_OBJECT_TYPES);
    assert_survives("ruby.inprof", "type=samples", "route=/cart samples 1 alloc_objects 1000\n");
}

static void pprof_and_its_import_keep_types_and_states(void **state) {
    (void)state;
    rec_write_wall("wall.inprof");
    rec_write_alloc("alloc.inprof", INP_ALLOC_TYPES);
    const char *const paths[] = {"alloc.inprof", "wall.inprof"};
    for (size_t i = 0; i < INP_LENGTH(paths); i++) {
        inprof_profile *whole = rec_load(paths[i]);
        inprof_profile *import =
            saved(saved(made_filter(whole, NULL, "type=samples"), "x.pb.gz"), "import.inprof");
        assert_int_equal(import->types, whole->types);
        assert_int_equal(import->sites.count, whole->sites.count);
        assert_same(split_of(import), split_of(whole));
    }
    inprof_profile *import = rec_load("import.inprof"),
                   *task = made_filter(import, "route=/feed", NULL);
    assert_int_equal(inp_site_at(task, 0)->state, INP_STATE_AWAIT);
    inprof_profile_free(task);
    inprof_profile_free(import);
}

static void a_foreign_state_is_a_tag_and_merged_waits_come_apart(void **state) {
    (void)state;
    foreign_write_message("x.pb",
                          "6'' 6'wall' 6'ns' 6'await' 6'thread_state' 6'waiting' 6'GC' "
                          "1{1:1 2:2} 1{1:3 2:2} 2{2[5 7] 3{1:4 2:5}} 2{2[9 0] 3{1:4 2:6}}");
    inprof_profile *profile = rec_load("x.pb");
    char *text = rec_describe_samples(profile);
    assert_contains(text, "@:0 wall 0 await 7\n");
    assert_contains(text, "@:0 wall 5 await 0\n");
    assert_contains(text, "@:0 thread_state_text=GC wall 9 await 0\n");
    free(text);
    inprof_profile_free(profile);
}

static void adjoining_ranges_share_out_each_span_exactly(void **state) {
    (void)state;
    rec_write_wall("wall.inprof");
    inprof_profile *whole = rec_load("wall.inprof");
    for (int64_t cut = 5; cut < 1000; cut += 15) {
        char since[32], until[32];
        snprintf(since, sizeof since, "since=%dms", (int)cut);
        snprintf(until, sizeof until, "until=%dms", (int)cut);
        inp_breakdown sum = split_of(made_filter(whole, NULL, until));
        inp_breakdown late = split_of(saved(made_filter(whole, NULL, since), "late.inprof"));
        const inp_load_options range = {.totals_only = true, .until = rec_time(cut) - 1};
        assert_same(split_of(inp_load(&(const char *){"wall.inprof"}, 1, &range, NULL)), sum);
        inp_breakdown_add(&sum, &late);
        assert_same(sum, whole_wall);
    }
    assert_same(split_of(made_filter(whole, NULL, "since=450ms,until=550ms")),
                (inp_breakdown){{{10, 0, 100 * REC_MS, 100 * REC_MS}}, {0, 0, 100 * REC_MS}});
    inprof_profile_free(whole);
}

static void only_the_last_wait_of_a_thread_holds_even_if_it_is_renamed(void **state) {
    (void)state;
    inp_chunk_writer *out = rec_writer(rec_mode_process(INP_WALL_TYPES));
    inp_buffer bytes = {0};
    for (uint32_t serial = 1; serial <= 2; serial++)
        inp_chunk_open_wait(
            out, rec_time(100),
            (inp_chunk_site){inp_chunk_thread(out, serial, serial, inp_text_of("old")),
                             .state = INP_STATE_WAITING});
    assert_true(inp_chunk_end_block(out, rec_time(400), &bytes));
    rec_write_file("killed.inprof", inp_buffer_text(&bytes));
    inp_chunk_withdraw_wait(out, inp_chunk_thread(out, 1, 1, inp_text_of("new")));
    inp_chunk_open_wait(
        out, rec_time(750),
        (inp_chunk_site){inp_chunk_thread(out, 2, 2, inp_text_of("old")), .state = INP_STATE_LOCK});
    rec_finish(out, &bytes);
    rec_move_to_file("whole.inprof", &bytes);
    assert_same(split_of(rec_load("killed.inprof")),
                (inp_breakdown){{{60, 0, 600 * REC_MS}}, {0, 0, 600 * REC_MS}});
    assert_same(split_of(rec_load("whole.inprof")),
                (inp_breakdown){{{25, 0, 250 * REC_MS}}, {0, 0, 0, 250 * REC_MS}});
}

#define SPANS "\xa5spans"
#define WAITS "\xa5waits\x91"
#define GAP "\xa4gaps\x91\x97\x01\x01\xa4ring\x01\x00"
#define ALLOCATIONS                                                                                \
    "\xab"                                                                                         \
    "allocations"
#define LARGEST "\xcf\x7f\xff\xff\xff\xff\xff\xff\xff"

static void malformed_rows_are_damage(void **state) {
    (void)state;
    const inp_type_set wall = INP_WALL_TYPES, alloc = INP_ALLOC_TYPES;
    const struct {
        inprof_text rows;
        inp_type_set types;
        bool is_sound;
    } cases[] = {
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x02\x09\x01"), wall, true},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x02\x09\x01"), alloc, false},
        {REC_BYTES(SPANS "\x96\x01\x01\x00\x00\x02\x09"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x00\x09\x01"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x05\x09\x01"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x02\xff\x01"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x02" LARGEST "\x01"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x00\x00\x02\x09" LARGEST), wall, true},
        {REC_BYTES(SPANS "\x97\xff\x01\x00\x00\x02\x09\x01"), wall, false},
        {REC_BYTES(SPANS "\x97\x01\x01\x07\x00\x02\x09\x01"), wall, false},
        {REC_BYTES(WAITS "\x95\x01\x00\x00\x02\x01"), wall, true},
        {REC_BYTES(WAITS "\x95\x01\x00\x00\x02\x01"), alloc, false},
        {REC_BYTES(WAITS "\x95\x01\x00\x00\x01\x01"), wall, false},
        {REC_BYTES(WAITS "\x95\x00\x00\x00\x02\x01"), wall, false},
        {REC_BYTES(WAITS "\x91\x02"), wall, false},
        {REC_BYTES(WAITS "\x90"), wall, false},
        {REC_BYTES(ALLOCATIONS "\x96\x01\x01\x00\x00\x02" LARGEST), alloc, true},
        {REC_BYTES(ALLOCATIONS "\x96\x01\x01\x00\x00\x02\x09"), wall, false},
        {REC_BYTES(ALLOCATIONS "\x96\x01\x01\x00\x00\xff\x09"), alloc, false},
        {REC_BYTES(GAP "\x03\x09"), wall, true},
        {REC_BYTES(GAP "\x09\x09"), wall, false},
        {REC_BYTES(GAP "\x09\x09"), alloc, true},
        {REC_BYTES(GAP "\x09\xff"), alloc, false},
    };
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        inp_chunk_writer *out = rec_writer(rec_mode_process(cases[i].types));
        inp_buffer bytes = {0}, body = {0};
        inp_chunk_thread(out, 1, 42, inp_text_of("main"));
        rec_finish(out, &bytes);
        inp_buffer_printf(&body, "\x82\xa4time\x01");
        inp_buffer_append(&body, cases[i].rows.data, cases[i].rows.size);
        rec_block(inp_buffer_text(&body), &bytes);
        inp_buffer_free(&body);
        rec_move_to_file("x.inprof", &bytes);
        inprof_profile *profile = rec_load("x.inprof");
        if (rec_warning_count(profile) == cases[i].is_sound ||
            profile->sites.count != cases[i].is_sound)
            fail_msg("case %zu has %u sites", i, profile->sites.count);
        assert_true(inprof_profile_save(profile, "x.html", NULL));
        inprof_profile_free(profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(recordings_lose_nothing_whatever_type_is_shown),
        rec_test(pprof_and_its_import_keep_types_and_states),
        rec_test(a_foreign_state_is_a_tag_and_merged_waits_come_apart),
        rec_test(adjoining_ranges_share_out_each_span_exactly),
        rec_test(only_the_last_wait_of_a_thread_holds_even_if_it_is_renamed),
        rec_test(malformed_rows_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
