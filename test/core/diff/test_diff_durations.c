/* What a comparison learns from the lengths of its sides, and from when their samples fell. */
#include <stdlib.h>

#include "diff/diff.h"
#include "support/profiles.h"

#define UNTOLD "Cannot tell whether"
#define DEARER "The whole: +200% CPU time per run"
#define SAME "The whole: no real change in CPU time per second"

/* Calls f and g and then pauses, `count` times. The lengths are in samples of 10 ms. */
typedef struct loop {
    int count, f, g, pause;
    bool is_in_thread;
} loop;

static inprof_profile *looped(inp_ending ending, loop self) {
    enum { PID = 42, TICK = 10000 };
    inprof_profile *profile = inp_profile_new(false);
    int64_t period = self.f + self.g + self.pause;
    const inp_process process = {.id = made_string(profile, "id"),
                                 .pid = PID,
                                 .start = REC_START,
                                 .end = REC_START + self.count * period * TICK,
                                 .counters.ending = ending,
                                 .types = INP_CPU_TYPES};
    uint32_t thread = inp_profile_add_thread(
        profile, &(inp_profile_thread){.id = self.is_in_thread ? PID + 1 : PID,
                                       .process = inp_profile_add_process(profile, &process)});
    uint32_t f = made_node(profile, "main;f"), g = made_node(profile, "main;g");
    for (int64_t tick = 0; tick < self.count * period; tick++)
        if (tick % period < self.f + self.g)
            inp_profile_add_event(profile, REC_START + tick * TICK,
                                  (inp_site){thread, .stack = tick % period < self.f ? f : g},
                                  &(inp_weight){{{1, TICK * INT64_C(1000)}}, INP_NOT_A_GAP});
    assert_true(inp_profile_finish(profile, 0, 0));
    return profile;
}

/* Frees both profiles. */
static void assert_gives(inprof_profile *before, inprof_profile *after, const char *part) {
    char *text = inprof_profile_diff(before, after, NULL, 0, NULL);
    assert_contains(text, part);
    free(text);
    inprof_profile_free(before);
    inprof_profile_free(after);
}

static void assert_with_more_turns(inp_ending ending, loop self, const char *part) {
    loop longer = self;
    longer.count *= 3;
    assert_gives(looped(ending, self), looped(ending, longer), part);
}

static void assert_with_longer_turns(inp_ending ending, loop self, const char *part) {
    const loop longer = {self.count, 3 * self.f, 3 * self.g, 3 * self.pause, self.is_in_thread};
    assert_gives(looped(ending, self), looped(ending, longer), part);
}

static void a_paced_loop_that_ends_by_the_clock_is_a_server(void **state) {
    (void)state;
    const loop paced = {40, 1, 1, .pause = 3};
    assert_with_more_turns(INP_ENDING_EXIT, paced, SAME);
    assert_with_more_turns(INP_ENDING_BLOCK, paced, SAME);
    assert_with_more_turns(INP_ENDING_UNKNOWN, paced, SAME);
    assert_gives(looped(INP_ENDING_EXIT, (loop){100, 1, 1, .pause = 3}),
                 looped(INP_ENDING_EXIT, (loop){300, 2, 1, .pause = 2}),
                 "Changed: f +100%.\nBasis: per second");
}

static void a_busy_loop_that_ends_by_the_clock_is_not_called_dearer(void **state) {
    (void)state;
    assert_with_more_turns(INP_ENDING_EXIT, (loop){100, 1, .g = 1}, UNTOLD);
    assert_with_more_turns(INP_ENDING_STOP, (loop){100, 1, .g = 1}, SAME);
    assert_with_more_turns(INP_ENDING_BLOCK, (loop){100, 1, 1, .is_in_thread = true}, SAME);
}

static void a_busy_loop_that_takes_no_round_time_is_a_job(void **state) {
    (void)state;
    assert_with_more_turns(INP_ENDING_EXIT, (loop){123, 1, .g = 1}, DEARER);
    assert_with_more_turns(INP_ENDING_STOP, (loop){123, 1, .g = 1}, DEARER);
}

static void a_job_that_waits_for_more_items_is_not_called_unchanged(void **state) {
    (void)state;
    assert_with_more_turns(INP_ENDING_STOP, (loop){49, 1, 1, .pause = 3}, UNTOLD);
}

static void longer_steps_make_a_job_however_round_its_times(void **state) {
    (void)state;
    const inp_ending endings[] = {INP_ENDING_EXIT, INP_ENDING_BLOCK, INP_ENDING_STOP};
    for (size_t i = 0; i < INP_LENGTH(endings); i++) {
        assert_with_longer_turns(endings[i], (loop){100, 5, .g = 5}, DEARER);
        assert_with_longer_turns(endings[i], (loop){200, 1, 1, .pause = 3}, DEARER);
    }
}

static void longer_phases_make_a_job_whatever_its_ending_says(void **state) {
    (void)state;
    for (inp_ending ending = INP_ENDING_EXIT; ending <= INP_ENDING_STOP; ending++)
        assert_with_longer_turns(ending, (loop){1, 200, 300, .pause = 500}, DEARER);
    assert_with_longer_turns(INP_ENDING_UNKNOWN, (loop){1, 400, .g = 600}, DEARER);
}

static void a_brief_job_has_changed_by_what_its_function_did(void **state) {
    (void)state;
    assert_gives(looped(INP_ENDING_EXIT, (loop){13, 2, .g = 16}),
                 looped(INP_ENDING_EXIT, (loop){13, 7, .g = 16}),
                 "The whole: +28% CPU time per run, from 2.34 s to 2.99 s. That is a real change.");
}

/* Its one late sample keeps `import` from counting as a start-up. */
static inprof_profile *warming(int milliseconds, int imports) {
    inprof_profile *profile =
        made_profile(milliseconds, (made_stack[]){{"serve;import", imports, .to = 3000},
                                                  {"serve;import", 1, .from = milliseconds - 100},
                                                  {"serve;f", .count = milliseconds / 50},
                                                  {"serve;g", .count = milliseconds / 50},
                                                  {0}});
    inp_profile_set_ending(profile, INP_ENDING_TIME);
    return profile;
}

static void the_imports_of_a_first_request_are_no_change(void **state) {
    (void)state;
    assert_gives(warming(10000, 50), warming(30000, 50), "\nNo function changed");
    assert_gives(warming(10000, 20), warming(30000, 250), "Changed: import +");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_paced_loop_that_ends_by_the_clock_is_a_server),
        cmocka_unit_test(a_busy_loop_that_ends_by_the_clock_is_not_called_dearer),
        cmocka_unit_test(a_busy_loop_that_takes_no_round_time_is_a_job),
        cmocka_unit_test(a_job_that_waits_for_more_items_is_not_called_unchanged),
        cmocka_unit_test(longer_steps_make_a_job_however_round_its_times),
        cmocka_unit_test(longer_phases_make_a_job_whatever_its_ending_says),
        cmocka_unit_test(a_brief_job_has_changed_by_what_its_function_did),
        cmocka_unit_test(the_imports_of_a_first_request_are_no_change),
    };
    return cmocka_run_group_tests_name("durations in a diff", tests, NULL, NULL);
}
