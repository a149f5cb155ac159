/* A type that is a snapshot gives the latest value of each process, summed over the processes. */
#include <stdlib.h>

#include "collectors/synchronous.h"
#include "diff/diff.h"
#include "os/capture/steady_clock.h"
#include "push/window.h"
#include "support/mode_recordings.h"
#include "support/profiles.h"
#include "support/sampling.h"

#define HELD INP_TYPE_SPARE

/* The linker takes this table in place of the library's. */
const inp_type_info inp_type_infos[INP_TYPE_COUNT] = {
#define INP_TYPE(id, number, ...) [number] = {__VA_ARGS__},
#include "schema/type_rows.h"
    INP_TYPE(SPARE, HELD, .name = "held", .unit = "count", .title = "held things", .label = "Held",
             .mode = INPROF_MODE_CPU, .counter = HELD, .is_snapshot = true, .push_name = "memory")};

typedef struct holding {
    int64_t millisecond;
    const char *name; /* It is both the function and the route. */
    int64_t amount;
} holding;

static void write_process(const char *path, const char *id, const holding *rows) {
    inp_process_info process = rec_process(id, 42);
    process.types = INP_CPU_TYPES | INP_TYPE_BIT(HELD);
    inp_chunk_writer *out = rec_writer(process);
    uint32_t thread = inp_chunk_thread(out, 1, 42, inp_text_of("main"));
    for (; rows->name; rows++) {
        inp_chunk_site site = {thread, rec_stack(out, rows->name),
                               .tags = rec_tag(out, "route", rows->name)};
        inp_chunk_amounts(out, rec_time(rows->millisecond), site,
                          &(inp_values){.of[HELD] = rows->amount});
    }
    inp_buffer bytes = {0};
    rec_finish(out, &bytes);
    rec_move_to_file(path, &bytes);
}

/* The first process holds 11, 22 and then 30, and its rows are out of order. The second holds 500
 * and then 400. The third holds 7,000 and then nothing. */
static inprof_profile *three_processes(void) {
    write_process("1.inprof", "first",
                  (holding[]){{500, "cache", 20},
                              {500, "burst", 2},
                              {900, "cache", 30},
                              {100, "cache", 10},
                              {100, "burst", 1},
                              {0}});
    write_process("2.inprof", "second", (holding[]){{200, "cache", 500}, {600, "cache", 400}, {0}});
    write_process("3.inprof", "third", (holding[]){{300, "job", 7000}, {700, "job", 0}, {0}});
    return load_recording(".");
}

static int64_t held(const inprof_profile *profile) {
    int64_t sum = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        sum += inp_total_at(profile, site)->of[HELD];
    assert_int_equal(sum, profile->total.of[HELD]);
    return sum;
}

static inprof_profile *part(const inprof_profile *whole, const char *tags, const char *options) {
    return keep_profile(made_filter(whole, tags, options));
}

static void merging_and_filters_take_the_latest_of_each_process(void **state) {
    (void)state;
    inprof_profile *whole = three_processes();
    assert_int_equal(held(whole), 30 + 400);
    assert_int_equal(held(part(whole, NULL, "until=0.55s")), 22 + 500 + 7000);
    assert_int_equal(held(part(whole, NULL, "since=0.4s,until=0.65s")), 22 + 400);
    assert_int_equal(held(part(whole, "route=burst", "until=0.8s")), 2);
    assert_int_equal(held(part(whole, "route=burst", "")), 0);
    assert_int_equal(held(part(whole, NULL, "depth=1")), 430);
}

static void exports_keep_the_level(void **state) {
    (void)state;
    inprof_profile *whole = three_processes(), *gone = part(whole, "route=burst", "");
    assert_true(inprof_profile_save(whole, "whole.inprof", NULL) &&
                inprof_profile_save(whole, "whole.pb.gz", NULL) &&
                inprof_profile_save(gone, "gone.inprof", NULL) &&
                inprof_profile_save(part(whole, NULL, "type=held"), "whole.folded", NULL));
    assert_int_equal(held(load_recording("whole.inprof")), 430);
    assert_int_equal(held(load_recording("whole.pb.gz")), 430);
    assert_int_equal(held(load_recording("gone.inprof")), 0);
    inp_buffer folded = rec_read_file("whole.folded");
    assert_string_equal(folded.data, "cache 430\n");
    inp_buffer_free(&folded);
}

static void a_diff_compares_levels_and_never_rates(void **state) {
    (void)state;
    inprof_profile *whole = three_processes();
    const inp_diff sides = {.sides = {{part(whole, NULL, "type=held,until=0.25s"), .name = "early"},
                                      {whole, .name = "late"}}};
    inp_diff diff = sides;
    assert_true(inp_diff_make(&diff, NULL));
    assert_int_equal(diff.basis, INP_PER_RUN);
    assert_int_equal(diff.whole.costs[INP_BEFORE].value, 511);
    assert_int_equal(diff.whole.costs[INP_AFTER].value, 430);
    inp_diff_free(&diff);
    inprof_error error;
    diff = sides;
    diff.basis = INP_PER_SECOND;
    assert_false(inp_diff_make(&diff, &error));
    assert_contains(error.message, "only snapshots");
    inp_diff_free(&diff);
}

static void a_pushed_window_has_the_last_of_each_process(void **state) {
    (void)state;
    inp_window window = {three_processes(), .start = REC_START};
    for (size_t i = 0; i < INP_COUNT(window.profile->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(window.profile->events, inp_event) + i;
        inp_window_add(&window, event->site, event->time,
                       &inp_weight_at(window.profile, event->weight)->values);
    }
    int64_t sum = 0;
    for (size_t i = 0; i < INP_COUNT(window.totals, inp_values); i++)
        sum += INP_ITEMS(window.totals, inp_values)[i].of[HELD];
    assert_int_equal(sum, 430);
    inp_window_free(&window);
}

static void take_snapshot(int64_t time, int rows) {
    inp_sampler *sampler = inp_sampler_borrow();
    for (int i = 0; i < rows; i++)
        inp_sample_synchronously(sampler, time, &(inp_extra_amounts){1, .type = HELD},
                                 fake_runtime.capture_allocation);
    inp_sampler_return();
}

static void what_a_full_ring_loses_stays_part_of_its_snapshot(void **state) {
    start_sampling(state, "");
    assert_true(park_drain());
    take_snapshot(inp_steady_time() - 1, 3000);
    take_snapshot(inp_steady_time(), 2500);
    inprof_unpark();
    inprof_profile *profile = stop_sampling();
    assert_true(profile->event_sums.lost[INP_CAUSE_RING].of[HELD] > 0);
    assert_int_equal(held(profile), 2500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(merging_and_filters_take_the_latest_of_each_process),
        SAMPLING_TEST(exports_keep_the_level),
        SAMPLING_TEST(a_diff_compares_levels_and_never_rates),
        SAMPLING_TEST(a_pushed_window_has_the_last_of_each_process),
        SAMPLING_TEST(what_a_full_ring_loses_stays_part_of_its_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
