/* Several modes share one recording, and each figure is what its mode would give alone. */
#include <pthread.h>
#include <stdlib.h>

#include "capture/handler.h"
#include "capture/plain_runtime.h"
#include "support/emulation.h"
#include "support/mode_recordings.h"
#include "support/profiles.h"
#include "support/sampling.h"

static void a_set_of_modes_has_one_name_however_it_is_written(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"wall,alloc", "wall,alloc"}, {" alloc , wall", "wall,alloc"}, {"cpu,wall", "wall"},
        {"alloc,alloc", "alloc"},     {"alloc,cpu", "cpu,alloc"},      {"all,cpu", "all"}};
    static const char *const bad[] = {
        "", " ", ",", "wall,", ",wall", "wall,,alloc", "wall alloc", "heap", "wall,heap"};
    inp_mode_set modes;
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        assert_true(inp_mode_set_parse(inp_text_of(cases[i][0]), &modes));
        assert_string_equal(inp_mode_set_name(modes), cases[i][1]);
    }
    for (size_t i = 0; i < INP_LENGTH(bad); i++)
        assert_false(inp_mode_set_parse(inp_text_of(bad[i]), &modes));
}

static void all_is_every_mode_that_the_host_can_have(void **state) {
    start_sampling(state, "mode=all");
    assert_string_equal(stop_sampling()->stats.mode, "wall,alloc");
    inprof_runtime_set(&inp_plain_runtime);
    bool is_refused = !try_start("mode=wall,alloc", NULL), started = try_start("mode=all", NULL);
    const char *mode = started ? stop_sampling()->stats.mode : "";
    inprof_runtime_set(&fake_runtime);
    assert_true(is_refused);
    assert_string_equal(mode, "wall");
}

/* With an interval of 1, each of these is a sample. */
static void allocate(int count) {
    static fake_function make = {.name = "make"};
    inprof_countdown countdown = {0};
    fake_call(&make, 1);
    for (int i = 0; i < count; i++)
        inprof_allocation(&countdown, true, 100);
    fake_return(1);
}

static void a_burst_of_allocations_crowds_out_no_sample_of_time(void **state) {
    enum { BURST = 20000, TIME_SAMPLES = 5 };
    start_sampling(state, "mode=cpu,alloc alloc_interval=1 rate=250");
    assert_true(park_drain());
    allocate(BURST);
    fake_work_sampled("burn", TIME_SAMPLES);
    uint64_t so_far = figure(NULL, "samples"), lost_so_far = figure(NULL, "ring");
    inprof_unpark();
    inprof_profile *time = stop_sampling();
    assert_true(total_in(time, "burn").count >= TIME_SAMPLES);
    assert_int_equal(figure(time, "ring"), 0);
    assert_int_equal(figure(time, "samples"), total_in(time, NULL).count);
    assert_in_range(so_far, TIME_SAMPLES, figure(time, "samples"));

    inprof_profile *space = keep_profile(made_filter(time, NULL, "type=alloc_space"));
    assert_true(figure(space, "ring") > 0);
    assert_int_equal(lost_so_far, figure(space, "ring"));
    assert_int_equal(figure(space, "samples") + figure(space, "ring"), BURST);
    assert_int_equal(space->total.of[INP_TYPE_ALLOC_OBJECTS], BURST);
    assert_int_equal(space->total.of[INP_TYPE_ALLOC_SPACE], 100 * BURST);
    char *report = inprof_profile_report(time, NULL, 0, NULL);
    assert_contains(report, " allocation samples, ");
    free(report);
}

static bool fail_to_capture(inprof_capture *capture) {
    (void)capture;
    return false;
}

static void the_statistics_count_allocations_that_have_no_stack(void **state) {
    inprof_runtime runtime = fake_runtime;
    runtime.capture_allocation = fail_to_capture;
    inprof_runtime_set(&runtime);
    start_sampling(state, "mode=cpu,alloc alloc_interval=1");
    allocate(7);
    uint64_t lost = figure(NULL, "stack");
    inprof_profile *profile = stop_sampling();
    inprof_runtime_set(&fake_runtime);
    assert_int_equal(lost, 7);
    assert_int_equal(figure(profile, "stack"), 0);
}

/* It stands for a stack that is so dear to read that signals come meanwhile. */
static bool capture_slowly(inprof_capture *capture) {
    const inp_thread *thread = capture->thread;
    for (uint64_t weighed = thread->weighed; thread->weighed == weighed;)
        fake_burn(0.001);
    return fake_runtime.capture_allocation(capture);
}

static void a_signal_during_an_allocation_is_a_sample_of_its_stack(void **state) {
    enum { ALLOCATIONS = 5 };
    inprof_runtime runtime = fake_runtime;
    runtime.capture_allocation = capture_slowly;
    inprof_runtime_set(&runtime);
    start_sampling(state, "mode=cpu,alloc alloc_interval=1 rate=250");
    allocate(ALLOCATIONS);
    inprof_profile *profile = stop_sampling();
    inprof_runtime_set(&fake_runtime);
    assert_true(total_in(profile, "make").count >= ALLOCATIONS);
}

enum { STALE_SIGNALS = 1000 };
static const inp_thread *first_slot;
static bool is_slot_reused;

/* The first thread ends with signals that have become no sample. */
static bool capture_and_leave_signals(inprof_capture *capture) {
    is_slot_reused = capture->thread == first_slot;
    if (first_slot) return fake_runtime.capture_allocation(capture);
    first_slot = capture->thread;
    capture->thread->carried_signals = STALE_SIGNALS;
    return false;
}

static void *allocate_once(void *unused) {
    allocate(1);
    return unused;
}

static void a_thread_inherits_no_signals_with_its_slot(void **state) {
    inprof_runtime runtime = fake_runtime;
    runtime.capture_allocation = capture_and_leave_signals;
    inprof_runtime_set(&runtime);
    start_sampling(state, "mode=cpu,alloc alloc_interval=1 rate=1");
    for (pthread_t thread; !is_slot_reused; pthread_join(thread, NULL))
        assert_int_equal(pthread_create(&thread, NULL, allocate_once, NULL), 0);
    inprof_profile *profile = stop_sampling();
    inprof_runtime_set(&fake_runtime);
    assert_true(total_in(profile, "make").count < STALE_SIGNALS);
}

static void the_live_file_has_every_mode(void **state) {
    skip_under_qemu();
    start_sampling(state, "mode=wall,alloc alloc_interval=1 output=parts/");
    assert_true(park_drain());
    allocate(100);
    fake_work_sampled("burn", 2);
    inprof_profile *profile = load_recording("parts/");
    inprof_unpark();
    stop_sampling();
    assert_int_equal(profile->total.of[INP_TYPE_ALLOCATION_SAMPLES], 100);
    assert_int_equal(profile->total.of[INP_TYPE_ALLOC_SPACE], 100 * 100);
    assert_true(total_in(profile, "burn").count >= 2);
}

/* One process gets the rows of both recordings that mode_recordings.h describes. */
static void write_each_alone_and_both(void) {
    rec_write_wall("wall.inprof");
    rec_write_alloc("alloc.inprof", INP_ALLOC_TYPES);
    rec_write_wall_and_alloc("both.inprof");
}

/* Gives the rows of a report, which follow its header. The caller frees them. */
static char *rows_of(const char *path, const char *filters, const char *options) {
    const made_pairs *given = made_split(options);
    inprof_profile *profile = keep_profile(made_filter(load_recording(path), NULL, filters));
    char *report = inprof_profile_report(profile, given->options, given->count, NULL);
    char *rows = strdup(strstr(report, "\n\n"));
    free(report);
    return rows;
}

static void assert_same_file(const inprof_profile *a, const inprof_profile *b, const char *path) {
    assert_true(inprof_profile_save(a, path, NULL));
    inp_buffer first = rec_read_file(path);
    assert_true(inprof_profile_save(b, path, NULL));
    inp_buffer second = rec_read_file(path);
    assert_string_equal(first.data, second.data);
    inp_buffer_free(&first);
    inp_buffer_free(&second);
}

static void each_view_of_a_type_is_as_in_its_mode_alone(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"wall.inprof", ""},
                                           {"wall.inprof", "type=cpu"},
                                           {"wall.inprof", "type=await"},
                                           {"wall.inprof", "type=samples"},
                                           {"alloc.inprof", "type=alloc_objects"},
                                           {"alloc.inprof", "type=alloc_space"}};
    static const char *const options[] = {"", "by=route", "by=thread_name", "tree=true",
                                          "lines=true"};
    write_each_alone_and_both();
    assert_true(inprof_profile_save(load_recording("both.inprof"), "saved.inprof", NULL));
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        for (size_t j = 0; j < INP_LENGTH(options); j++) {
            char *alone = rows_of(cases[i][0], cases[i][1], options[j]),
                 *among = rows_of(j % 2 ? "both.inprof" : "saved.inprof", cases[i][1], options[j]);
            assert_string_equal(among, alone);
            free(alone);
            free(among);
        }
        const inprof_profile *a = keep_profile(
                                 made_filter(load_recording(cases[i][0]), NULL, cases[i][1])),
                             *b = keep_profile(
                                 made_filter(load_recording("both.inprof"), NULL, cases[i][1]));
        assert_same_file(a, b, "out.folded");
        assert_int_equal(a->stats.samples, b->stats.samples);
        assert_int_equal(a->stats.sampled_time, b->stats.sampled_time);
        assert_memory_equal(a->stats.lost, b->stats.lost, sizeof a->stats.lost);
    }
}

static void a_row_has_its_whole_amount_of_every_type(void **state) {
    (void)state;
    static const char *const views[] = {"", "type=cpu", "type=alloc_objects"};
    write_each_alone_and_both();
    for (size_t i = 0; i < INP_LENGTH(views); i++) {
        const inprof_profile *profile =
            keep_profile(made_filter(load_recording("both.inprof"), NULL, views[i]));
        char *json = inprof_profile_report(profile, &(inprof_option){"json", "true"}, 1, NULL);
        /* These are the totals of `main`, which all but the lost samples of its thread have. */
        assert_contains(json, "\"cpu\": 150000000, \"wall\": 1000000000, \"await\": 0, "
                              "\"allocation_samples\": 2, \"alloc_objects\": 1100, ");
        assert_null(strstr(json, i == 2 ? "\"name\": \"cart\"" : "\"name\": \"small\""));
        free(json);
    }
}

static void a_report_says_that_allocations_went_with_the_expired_time(void **state) {
    (void)state;
    write_each_alone_and_both();
    static const char *const cases[][2] = {
        {"wall.inprof", "max_size 30)\n"},
        {"alloc.inprof", "max_size 30)\n"},
        {"both.inprof", "max_size 30), and 1 allocation sample, 33.3% (ring 1), and the "
                        "allocation samples of the parts that are gone\n"}};
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        inprof_profile *profile = load_recording(cases[i][0]);
        profile->stats.counters.expired = 30;
        char *report = inprof_profile_report(profile, NULL, 0, NULL);
        assert_contains(report, cases[i][1]);
        free(report);
    }
}

static void pprof_keeps_every_type_and_tells_each_loss(void **state) {
    (void)state;
    write_each_alone_and_both();
    inprof_profile *both = load_recording("both.inprof");
    assert_true(inprof_profile_save(both, "both.pb.gz", NULL));
    inprof_profile *read = load_recording("both.pb.gz");
    assert_memory_equal(&read->total, &both->total, sizeof both->total);
    assert_int_equal(inp_shown_sample_type(read), INP_TYPE_WALL);
    inp_buffer bytes = rec_read_file("both.pb.gz");
    static const char *const comments[] = {"Samples lost: ring 10",
                                           "Allocation samples lost: ring 1"};
    for (size_t i = 0; i < INP_LENGTH(comments); i++)
        assert_non_null(memmem(bytes.data, bytes.size, comments[i], strlen(comments[i])));
    inp_buffer_free(&bytes);
}

static inprof_profile *merged(const char *first, const char *second, const char *warning) {
    inprof_profile *profile = inprof_load((const char *[]){first, second}, 2, NULL);
    assert_non_null(profile);
    assert_contains(inprof_profile_warning(profile, 0), warning);
    return profile;
}

static void merging_keeps_the_modes_that_all_have(void **state) {
    (void)state;
    write_each_alone_and_both();
    inprof_profile *time = merged("both.inprof", "wall.inprof", "share only their wall time");
    inprof_profile *space = merged("alloc.inprof", "both.inprof", "only their allocated bytes");
    assert_int_equal(time->types, INP_WALL_TYPES);
    assert_int_equal(time->stats.samples, 2 * 120);
    assert_int_equal(space->types, INP_ALLOC_TYPES);
    assert_string_equal(space->stats.mode, "alloc");
    assert_int_equal(space->stats.samples, 2 * 2);
    assert_int_equal(space->total.of[INP_TYPE_ALLOC_OBJECTS], 2 * 1110);
    size_t rows = 0;
    FOR_EACH_SAMPLE(sample, space) {
        rows++;
    }
    assert_int_equal(rows, 2 * 3);
    inprof_profile_free(time);
    inprof_profile_free(space);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_of_modes_has_one_name_however_it_is_written),
        SAMPLING_TEST(all_is_every_mode_that_the_host_can_have),
        SAMPLING_TEST(a_burst_of_allocations_crowds_out_no_sample_of_time),
        SAMPLING_TEST(the_statistics_count_allocations_that_have_no_stack),
        SAMPLING_TEST(a_signal_during_an_allocation_is_a_sample_of_its_stack),
        SAMPLING_TEST(a_thread_inherits_no_signals_with_its_slot),
        SAMPLING_TEST(the_live_file_has_every_mode),
        SAMPLING_TEST(each_view_of_a_type_is_as_in_its_mode_alone),
        SAMPLING_TEST(a_row_has_its_whole_amount_of_every_type),
        SAMPLING_TEST(a_report_says_that_allocations_went_with_the_expired_time),
        SAMPLING_TEST(pprof_keeps_every_type_and_tells_each_loss),
        SAMPLING_TEST(merging_keeps_the_modes_that_all_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
