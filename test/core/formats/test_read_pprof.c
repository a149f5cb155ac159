/* pprof files, as other profilers write them. */
#include "io/input_limits.h"
#include "support/foreign.h"

/* Strings 1 and 2, and location 1. */
#define TABLES "6'' 6'f' 6'key' 5{1:1 2:1} 4{1:1 4{1:1}} "
/* Strings 3 and 4. */
#define COUNTS TABLES "6'samples' 6'count' 1{1:3 2:4} "

static void assert_reads(const char *fields, const char *samples, const char *warning) {
    foreign_write_message("in", fields);
    foreign_assert_reads("in", samples, warning);
}

static void assert_refused(const char *fields, const char *why) {
    foreign_write_message("in", fields);
    foreign_assert_refused("in", why);
}

static void fields_come_in_any_order_packed_or_not(void **state) {
    (void)state;
    assert_reads(foreign_pprof,
                 "main@a.go:4;main@a.go:5;inlined@a.go:8 1 10000000 route=/cart size=-4 bytes\n"
                 "main@a.go:4;libfoo.so+0x1234 2 20000000 pid=42 thread_id=16\n"
                 "(no stack) 3 30000000\n",
                 NULL);
    inprof_profile *profile = rec_load("in");
    assert_int_equal(profile->start, REC_START);
    assert_int_equal(profile->stats.duration, 2000000000);
    assert_int_equal(profile->stats.requested_rate, 100);
    assert_true(profile->has_imports);
    inprof_profile_free(profile);
}

static void assert_types(const char *fields, const char *samples, inp_type_set types,
                         const char *warning) {
    assert_reads(fields, samples, warning);
    inprof_profile *profile = rec_load("in");
    assert_int_equal(profile->types, types);
    inprof_profile_free(profile);
}

static void assert_shown(inp_sample_type type) {
    inprof_profile *profile = rec_load("in");
    assert_int_equal(inp_shown_sample_type(profile), type);
    inprof_profile_free(profile);
}

#define BIT(name) INP_TYPE_BIT(INP_TYPE_##name)

static void the_period_gives_what_is_missing_if_it_can(void **state) {
    (void)state;
#define CPU_PERIOD TABLES "6'cpu' 6'ms' 11{1:3 2:4} "
    assert_types(CPU_PERIOD "12:10 6'samples' 6'count' 1{1:5 2:6} 2{1:1 2:3}", "f 3 30000000\n",
                 INP_CPU_TYPES, NULL);
    assert_types(CPU_PERIOD "12:10 1{1:3 2:4} 2{1:1 2:30}", "f 3 30000000\n", INP_CPU_TYPES, NULL);
    assert_types(CPU_PERIOD "12:1000 1{1:3 2:4} 2{1:1 2:30}", "f 30000000\n", BIT(CPU), NULL);
    assert_types(CPU_PERIOD "1{1:3 2:4} 2{1:1 2:30}", "f 30000000\n", BIT(CPU), NULL);
    assert_types(COUNTS "11{1:3 2:4} 12:5000 2{1:1 2:3}", "f 3\n", BIT(SAMPLES), NULL);
}

static void types_are_known_by_their_usual_spellings(void **state) {
    (void)state;
#define MANY                                                                                       \
    TABLES "6'cpu-samples' 6'count' 6'cpu-time' 6'nanoseconds' 6'wall-time' 6'alloc-space' "       \
           "6'bytes' 1{1:3 2:4} 1{1:5 2:6} 1{1:7 2:6} 1{1:8 2:9} 2{1:1 2[1 2 3 4]} "
    const inp_type_set all = INP_CPU_TYPES | BIT(WALL) | BIT(ALLOC_SPACE);
    assert_types(MANY, "f 1 2 3 4\n", all, NULL);
    assert_shown(INP_TYPE_WALL);
    assert_types(MANY "14:8", "f 1 2 3 4\n", all, NULL);
    assert_shown(INP_TYPE_ALLOC_SPACE);
    assert_types(TABLES "6'time' 6'seconds' 6'wallclock' 1{1:3 2:4} 11{1:5 2:4} 2{1:1 2:2}",
                 "f 2000000000\n", BIT(WALL), NULL);
    assert_refused(TABLES "6'delay' 6'nanoseconds' 1{1:3 2:4} 2{1:1 2:1}",
                   "only delay/nanoseconds");
}

static void odd_labels_and_values_are_kept_or_told_of(void **state) {
    (void)state;
    assert_reads(COUNTS "6'thread_id' 2{1:1 2:1 3{1:5 2:1} 3{1:2} 3{2:1}}",
                 "f 1 thread_id_text=f\n", NULL);
    assert_reads(COUNTS "2{1:1 2:5} 2{1:1 2:-2} 2{2:0}", "f 5\n", "negative values");
    assert_reads(COUNTS "2{1:1 2:9223372036854775807} 2{1:1 2:1}", "f 9223372036854775807\n", NULL);
}

static void damage_costs_what_it_touches(void **state) {
    (void)state;
    assert_reads(COUNTS "2{1:1 2:1} 2{1:1 2[1 2]}", "f 1\n",
                 "in is damaged at unpacked byte 54: skipped a malformed sample");
    assert_reads(COUNTS "2{1[7 1] 2:1}", "f;(unknown) 1\n", "a location that is missing");
    assert_reads(COUNTS "4{1:2 4{1:9}} 2{1:2 2:1}", "(unknown) 1\n", "a function that is missing");
    assert_reads(COUNTS "2{1:1 2:1 3{1:2 2:99}}", "f 1\n", "a string that is missing");
    assert_reads(COUNTS "2{1:1 2:1} 2:7 2{1:1 2:1}", "f 1\n", "read up to there");
    assert_refused("1{1:1 2:2} 2{1:1 2:1}", "ends before it names its sample types");
    assert_refused(COUNTS "9:5 " COUNTS "9:6", "several pprof files joined");
}

static void assert_refused_with_many(const char *before, const char *item, size_t count,
                                     const char *after, const char *why) {
    inp_buffer fields = {0};
    inp_buffer_printf(&fields, COUNTS "%s", before);
    for (size_t i = 0; i < count; i++)
        inp_buffer_append(&fields, item, strlen(item));
    inp_buffer_printf(&fields, "%s", after);
    assert_refused(fields.data, why);
    inp_buffer_free(&fields);
}

static void input_past_a_limit_is_refused(void **state) {
    (void)state;
    assert_refused_with_many("", "1{1:3 2:4}", INP_MOST_PPROF_TYPES, "", "over 64 sample types");
    assert_refused_with_many("2{2:1", " 3{1:2 2:1}", INP_PROFILE_MOST_TAGS + 1, "}",
                             "over 256 labels");
    assert_refused_with_many("2{2:1 1[1", " 1", INP_PROFILE_MOST_FRAMES, "]}",
                             "over 131072 frames");
}

static void assert_saves_as(const char *from, const char *to, const char *samples) {
    inprof_profile *profile = rec_load(from);
    assert_true(inprof_profile_save(profile, to, NULL));
    inprof_profile_free(profile);
    foreign_assert_reads(to, samples, NULL);
}

static void nothing_is_invented_on_the_way_out(void **state) {
    (void)state;
    foreign_write_message("heap", TABLES "6'alloc_space' 6'kB' 1{1:3 2:4} 2{1:1 2:2}");
    assert_saves_as("heap", "out.folded", "f 2048\n");
    assert_saves_as("heap", "out.inprof", "f 2048\n");

    rec_write_file("text", REC_BYTES("f 10000000\n"));
    assert_saves_as("text", "out.inprof", "f 10000000\n");
    assert_saves_as("out.inprof", "out.pb.gz", "f 10000000\n");
    inprof_profile *profile = rec_load("out.pb.gz");
    assert_int_equal(profile->start, 0);
    assert_int_equal(profile->stats.duration, 0);
    inprof_profile_free(profile);

    /* The recording's period does not hold for the other file. */
    rec_write_plain("recorded", "a", 1);
    foreign_write_message("measured", COUNTS "6'cpu' 6'ms' 1{1:5 2:6} 2{1:1 2[1 7]}");
    profile = inprof_load((const char *[]){"recorded", "measured"}, 2, NULL);
    assert_true(inprof_profile_save(profile, "out.pb.gz", NULL));
    inprof_profile_free(profile);
    profile = rec_load("out.pb.gz");
    assert_int_equal(profile->stats.requested_rate, 0);
    assert_int_equal(profile->stats.duration, 1000000000);
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(fields_come_in_any_order_packed_or_not),
        rec_test(the_period_gives_what_is_missing_if_it_can),
        rec_test(types_are_known_by_their_usual_spellings),
        rec_test(odd_labels_and_values_are_kept_or_told_of),
        rec_test(damage_costs_what_it_touches),
        rec_test(input_past_a_limit_is_refused),
        rec_test(nothing_is_invented_on_the_way_out),
    };
    return cmocka_run_group_tests_name("read_pprof", tests, NULL, NULL);
}
