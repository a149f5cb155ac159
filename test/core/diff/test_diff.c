/* Rates, and the line between noise and change. */
#include <stdio.h>
#include <stdlib.h>

#include "diff/diff.h"
#include "support/profiles.h"

/* Frees both. */
static char *diff_of(inprof_profile *before, inprof_profile *after, const char *options) {
    const made_pairs *given = made_split(options);
    char *text = inprof_profile_diff(before, after, given->options, given->count, NULL);
    assert_non_null(text);
    inprof_profile_free(before);
    inprof_profile_free(after);
    return text;
}

static void runs_of_different_lengths_and_releases_compare_fairly(void **state) {
    (void)state;
    const made_stack before[] = {
        {"f@/v1/a.py:1", .count = 200}, {"g@/v1/a.py:5", .count = 200}, {0}};
    const made_stack after[] = {
        {"f@/v2/a.py:3", .count = 630}, {"g@/v2/a.py:7", .count = 1200}, {0}};
    char *text = diff_of(made_profile(10000, before), made_profile(30000, after), NULL);
    assert_contains(text,
                    "The whole: +52% CPU time per second, from 400.0 ms/s to 610.0 ms/s. That "
                    "is a real change.\nChanged: g +100%.\nBasis: per second, since most");
    assert_contains(text, "Lost       none\n\nReal changes in self time\n"
                          "     before       after  change  function\n"
                          " 200.0 ms/s  400.0 ms/s   +100%  g  /v2/a.py:7\n\n"
                          "Within sampling noise\n"
                          "     before       after  change  function\n"
                          " 200.0 ms/s  210.0 ms/s     +5%  f  /v2/a.py:3\n");
    free(text);
    text = diff_of(made_profile(10000, before), made_profile(30000, after), "shares");
    assert_contains(text, "    50.0%     34.4%    -31%  f");
    free(text);
}

static void two_values_of_a_tag_share_their_time_unless_they_took_turns(void **state) {
    (void)state;
    const made_stack mixed[] = {{"f", 100, .tags = "v=a"}, {"f", 300, .tags = "v=b"}, {0}};
    const made_stack in_turn[] = {
        {"f", 100, "v=a", .to = 1000}, {"f", 300, "v=b", .from = 1000}, {0}};
    for (int i = 0; i < 2; i++) {
        inprof_profile *whole = made_profile(4000, i ? in_turn : mixed);
        inp_profile_set_ending(whole, INP_ENDING_TIME);
        char *text =
            diff_of(made_filter(whole, "v=a", NULL), made_filter(whole, "v=b", NULL), NULL);
        assert_contains(text, i ? "No function changed" : " 250.0 ms/s  750.0 ms/s   +200%  f");
        free(text);
        inprof_profile_free(whole);
    }
}

/* A process for each letter, of one second and with that as its tag `v`. A space is a pause. */
static inprof_profile *runs(const char *letters) {
    inp_buffer bytes = {0};
    for (int64_t i = 0; letters[i]; i++) {
        if (letters[i] == ' ') continue;
        inp_process_info process = rec_process((char[]){(char)('a' + i), 0}, i);
        process.start += i * 1000000;
        inp_chunk_writer *writer = rec_writer(process);
        uint32_t stack = rec_stack(writer, "f"),
                 tag = rec_tag(writer, "v", (char[]){letters[i], 0});
        for (int64_t sample = 0; sample < 100; sample++)
            inp_chunk_sample(writer, process.start + sample * 10000, 0, stack, tag, 10000);
        assert_true(inp_chunk_end_block(writer, process.start + 1000000, &bytes));
        inp_chunk_writer_free(writer);
    }
    rec_move_to_file("runs", &bytes);
    return rec_load("runs");
}

static void assert_diff_says(inprof_profile *before, inprof_profile *after, const char *part) {
    char *text = diff_of(before, after, NULL);
    assert_contains(text, part);
    free(text);
}

static void pauses_do_not_count_and_processes_without_the_tag_do(void **state) {
    (void)state;
    inprof_profile *rare = runs("xooo"), *common = runs("xxxx"), *paused = runs("1  121");
    assert_diff_says(made_filter(rare, "v=x", NULL), made_filter(common, "v=x", "depth=9"),
                     "from 250.0 ms/s to 1.00 s/s");
    assert_diff_says(made_filter(paused, "v=1", NULL), made_filter(paused, "v=2", NULL),
                     "1.00 s/s before and 1.00 s/s after");
    inprof_profile *second = made_filter(paused, "v=2", NULL);
    assert_int_equal(second->start, REC_START);
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "out.pb.gz" : "out.folded";
        assert_true(inprof_profile_save(paused, path, NULL));
        assert_diff_says(rec_load("runs"), rec_load(path), "No function changed");
    }
    inprof_profile *all[] = {rare, common, paused, second};
    for (size_t i = 0; i < INP_LENGTH(all); i++)
        inprof_profile_free(all[i]);
}

enum { FUNCTIONS = 40 };

/* Function N takes 1/N of what the first does, which `boost` multiplies. */
static inprof_profile *draw(uint64_t *seed, int seconds, double boost) {
    static char names[FUNCTIONS][16];
    made_stack stacks[FUNCTIONS + 1] = {0};
    for (int i = 0; i < FUNCTIONS; i++) {
        snprintf(names[i], sizeof *names, "f%d", i);
        stacks[i].frames = names[i];
        for (int tick = 0; tick < 1000 * seconds; tick++) {
            *seed = *seed * 6364136223846793005U + 1442695040888963407U;
            stacks[i].count +=
                (double)(*seed >> 40) / (1 << 24) < (i ? 0.05 : 0.05 * boost) / (i + 1);
        }
    }
    return made_profile(1000 * seconds, stacks);
}

static int count_alarms(int trials, double boost) {
    uint64_t seed = 1;
    int alarms = 0;
    for (int trial = 0; trial < trials; trial++) {
        inprof_profile *before = draw(&seed, 2, 1), *after = draw(&seed, 6, boost);
        inp_diff diff = {.sides = {{.profile = before}, {.profile = after}}};
        assert_true(inp_diff_make(&diff, NULL));
        bool any = false;
        for (size_t i = 0; i < INP_COUNT(diff.rows, inp_diff_row); i++)
            any |= INP_ITEMS(diff.rows, inp_diff_row)[i].self_change.is_real;
        alarms += any;
        inp_diff_free(&diff);
        inprof_profile_free(before);
        inprof_profile_free(after);
    }
    return alarms;
}

static void noise_is_seldom_called_real_and_a_doubling_nearly_always(void **state) {
    (void)state;
    assert_in_range(count_alarms(100, 1), 0, 2);
    assert_in_range(count_alarms(20, 2), 19, 20);
}

static void amounts_without_counts_are_not_taken_for_counts(void **state) {
    (void)state;
    inprof_profile *sides[] = {
        made_profile(1000, (made_stack[]){{"f", .count = 20}, {"g", .count = 1}, {0}}),
        made_profile(1000, (made_stack[]){{"f", .count = 25}, {"g", .count = 1}, {0}})};
    for (size_t i = 0; i < INP_LENGTH(sides); i++) {
        sides[i]->types = INP_TYPE_BIT(INP_TYPE_CPU);
        sides[i]->total.of[INP_TYPE_SAMPLES] = 0;
        for (size_t site = 0; site < sides[i]->sites.count; site++)
            INP_ITEMS(sides[i]->totals, inp_values)[site].of[INP_TYPE_SAMPLES] = 0;
    }
    char *text = diff_of(sides[0], sides[1], NULL);
    assert_contains(text, "No function changed");
    free(text);
}

static void what_cannot_be_compared_is_refused(void **state) {
    (void)state;
    inprof_profile *some = made_profile(1000, (made_stack[]){{"f", .count = 1}, {0}});
    inprof_profile *other = made_profile(1000, (made_stack[]){{0}});
    inprof_error error;
    assert_null(inprof_profile_diff(some, other, NULL, 0, &error));
    assert_string_equal(error.message, "cannot compare: after has no samples");
    other->types = INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE);
    assert_null(inprof_profile_diff(some, other, NULL, 0, &error));
    assert_contains(error.message, "measures CPU time, with after, which measures allocated bytes");
    inprof_profile_free(some);
    inprof_profile_free(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_different_lengths_and_releases_compare_fairly),
        cmocka_unit_test(two_values_of_a_tag_share_their_time_unless_they_took_turns),
        rec_test(pauses_do_not_count_and_processes_without_the_tag_do),
        cmocka_unit_test(noise_is_seldom_called_real_and_a_doubling_nearly_always),
        cmocka_unit_test(amounts_without_counts_are_not_taken_for_counts),
        cmocka_unit_test(what_cannot_be_compared_is_refused),
    };
    return cmocka_run_group_tests_name("diff", tests, NULL, NULL);
}
