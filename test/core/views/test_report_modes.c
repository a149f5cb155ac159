/* The views and exports of wall and alloc mode, and the choice of a type. */
#include <stdlib.h>

#include "support/mode_recordings.h"
#include "support/profiles.h"

typedef char *view(const inprof_profile *, const inprof_option *, size_t, inprof_error *);

static inprof_profile *load(const char *path, const char *tags, const char *filters) {
    rec_write_wall("wall.inprof");
    rec_write_alloc("alloc.inprof", INP_ALLOC_TYPES);
    rec_write_alloc("ruby.inprof", INP_OBJECT_TYPES);
    inprof_profile *whole = rec_load(path), *profile = made_filter(whole, tags, filters);
    inprof_profile_free(whole);
    return profile;
}

/* Valid until the next call. */
static const char *keep(char *text) {
    static char *last;
    free(last);
    assert_non_null(text);
    return last = text;
}

static const char *render(view *show, inprof_profile *profile, const char *options) {
    const made_pairs *given = made_split(options);
    char *text = show(profile, given->options, given->count, NULL);
    inprof_profile_free(profile);
    return keep(text);
}

static const char *wall_report(const char *tags, const char *filters, const char *options) {
    return render(inprof_profile_report, load("wall.inprof", tags, filters), options);
}

static const char *exported(const char *path, const char *filters, const char *output) {
    inprof_profile *profile = load(path, NULL, filters);
    assert_true(inprof_profile_save(profile, output, NULL));
    inprof_profile_free(profile);
    return keep(rec_read_file(output).data);
}

static void wall_time_is_split_by_state_with_awaits_apart(void **state) {
    (void)state;
    assert_string_equal(
        wall_report(NULL, NULL, NULL),
        "Duration   1.00 s\n"
        "Wall time  1.40 s in 1 process, 2 threads\n"
        "States     running 300.0 ms (21.4%), waiting 900.0 ms (64.3%), lock 200.0 ms (14.3%)\n"
        "CPU time   250.0 ms\n"
        "Await time 800.0 ms in suspended tasks\n"
        "Samples    120 at 96 Hz (100 Hz asked, timer perf)\n"
        "Lost       10 samples, 7.7% (ring 10)\n\n"
        "            self             total        CPU   running   waiting      lock  function\n"
        " 35.7%  500.0 ms   35.7%  500.0 ms          -         -  500.0 ms         -  query   "
        "app.py:10\n"
        " 21.4%  300.0 ms   21.4%  300.0 ms          -         -  300.0 ms         -  idle    "
        "app.py:10\n"
        " 21.4%  300.0 ms   21.4%  300.0 ms   100.0 ms  100.0 ms         -  200.0 ms  search  "
        "app.py:10\n"
        " 14.3%  200.0 ms   50.0%  700.0 ms   150.0 ms  200.0 ms  500.0 ms         -  cart    "
        "app.py:10\n"
        "  7.1%  100.0 ms    7.1%  100.0 ms          -         -  100.0 ms         -  (lost)\n"
        "  0.0%    0.0 ms   71.4%    1.00 s   150.0 ms  200.0 ms  800.0 ms         -  main    "
        "app.py:10\n\n"
        "Suspended tasks: await time, which overlaps the time above\n"
        "            self             total  function\n"
        "100.0%  800.0 ms  100.0%  800.0 ms  fetch  app.py:10\n"
        "  0.0%    0.0 ms  100.0%  800.0 ms  feed   app.py:10\n");
}

static void each_value_has_its_states(void **state) {
    (void)state;
    const char *text = wall_report(NULL, NULL, "by=route,width=80");
    assert_contains(text, " 50.0%  700.0 ms   21%  29%  71%    -  /cart\n"
                          " 35.7%  500.0 ms     -    - 100%    -    query  app.py:10\n"
                          " 14.3%  200.0 ms   75% 100%    -    -    cart   app.py:10\n");
    assert_contains(text, " 21.4%  300.0 ms   33%  33%    -  67%  /search\n");
    const char *tasks = strstr(text, "Suspended");
    assert_true(strstr(text, "/feed") > tasks);
    assert_contains(tasks, "100.0%  800.0 ms  /feed\n");
    assert_null(strstr(tasks, "/cart"));
    assert_contains(wall_report(NULL, NULL, "by=route,tree"),
                    "/cart  running 200.0 ms (28.6%), waiting 500.0 ms (71.4%)");
    assert_contains(wall_report(NULL, NULL, "by=thread_state"), "-  200.0 ms  lock\n");
    text = wall_report("thread_state=lock", NULL, NULL);
    assert_contains(text, "thread_state=lock (14.3% of 1.40 s)");
    assert_null(strstr(text, "query"));
    assert_contains(wall_report("route=/feed", NULL, NULL), "has no wall time.\n\nSuspended");
}

static void json_has_every_type_and_state(void **state) {
    (void)state;
    const char *text = wall_report(NULL, NULL, "json,by=route");
    assert_contains(text,
                    "\"total\": 1400000000, \"values\": {\"samples\": 130, \"cpu\": 250000000, "
                    "\"wall\": 1400000000, \"await\": 800000000, \"running\": 300000000, "
                    "\"waiting\": 900000000, \"lock\": 200000000}");
    assert_contains(
        text,
        "\"/search\", \"total\": 300000000, \"values\": {\"samples\": 30, \"cpu\": 100000000,");
    assert_contains(text,
                    "\"samples\": 10, \"self_values\": {\"samples\": 10, \"cpu\": 150000000,");
    assert_contains(text, "\"await\": {\"total\": 800000000,\n\"by\": \"route\", \"groups\": "
                          "[\n{\"value\": \"/feed\"");
}

static void a_type_shows_only_what_has_it(void **state) {
    (void)state;
    view *const views[] = {inprof_profile_report, inprof_profile_annotate};
    for (size_t i = 0; i < INP_LENGTH(views); i++) {
        const char *text = render(views[i], load("wall.inprof", NULL, "type=cpu"), NULL);
        assert_contains(text, " 60.0% ");
        assert_true(!strstr(text, "query") && !strstr(text, "fetch"));
        assert_contains(render(views[i], load("wall.inprof", "route=/feed", "type=cpu"), NULL),
                        "The profile has no CPU time.");
    }
    assert_null(strstr(wall_report(NULL, "type=await", "tree"), "main"));
    inprof_profile *profile = load("wall.inprof", NULL, "type=await");
    assert_contains(render(inprof_profile_report, made_filter(profile, NULL, "depth=1"), "json"),
                    "\"type\": \"await\"");
    inprof_error error;
    assert_null(inprof_profile_filter(profile, NULL, 0, &(inprof_option){"type", "alloc_space"}, 1,
                                      &error));
    assert_string_equal(
        error.message,
        "this profile has no type 'alloc_space'; its types are: samples, cpu, wall, await");
    inprof_profile_free(profile);
}

static void allocations_have_objects_and_bytes_but_no_rate(void **state) {
    (void)state;
    assert_contains(render(inprof_profile_report, load("alloc.inprof", NULL, NULL), NULL),
                    "Duration   1.00 s\n"
                    "Objects    1,110\n"
                    "Allocated  3.0 MiB in 1 process, 1 thread\n"
                    "Samples    2\n"
                    "Lost       1 sample, 33.3% (ring 1)\n"
                    "Caveat     free lists hide some objects\n\n"
                    "            self             total      objects  function\n"
                    " 66.7%   2.0 MiB   66.7%   2.0 MiB          100  large ");
    assert_contains(
        render(inprof_profile_report, load("alloc.inprof", NULL, "type=alloc_objects"), NULL),
        "bytes  function\n 90.1%     1,000   90.1%     1,000    512.0 KiB  small ");
    assert_contains(render(inprof_profile_report, load("ruby.inprof", NULL, NULL), NULL),
                    "total  function\n 90.1%     1,000   90.1%     1,000  small ");
}

static void exports_weigh_by_the_type_shown(void **state) {
    (void)state;
    const char *text = exported("wall.inprof", NULL, "x.folded");
    assert_contains(text, "main;cart 200000000\n");
    assert_null(strstr(text, "feed"));
    assert_string_equal(exported("wall.inprof", "type=await", "x.folded"),
                        "feed;fetch 800000000\n");
    assert_contains(exported("wall.inprof", "type=samples", "x.folded"), "main;cart;query 50\n");
    assert_contains(exported("alloc.inprof", NULL, "x.folded"), "main;large 2097152\n");
    text = exported("wall.inprof", NULL, "x.speedscope.json");
    assert_contains(text, "\"unit\":\"nanoseconds\",\"startValue\":0,\"endValue\":1400000000,");
    assert_null(strstr(text, "feed"));
    assert_contains(exported("alloc.inprof", NULL, "x.speedscope.json"), "\"unit\":\"bytes\"");
    text = exported("wall.inprof", "type=await", "x.svg");
    assert_contains(text, "Flame graph of await time");
    assert_contains(text, "<title>fetch\ntotal 800.0 ms (100.0%)");
}

/* `count` samples of `each` in "changing", beside a function that has 10,000 of `steady`. */
static inprof_profile *side(inp_type_set types, int count, inp_values each, inp_values steady) {
    inp_chunk_writer *out = rec_writer(rec_mode_process(types));
    inp_chunk_site site = {inp_chunk_thread(out, 1, 42, inp_text_of("main")),
                           .stack = rec_stack(out, "changing")};
    if (types == INP_WALL_TYPES)
        site.state = each.of[INP_TYPE_CPU] ? INP_STATE_RUNNING : INP_STATE_AWAIT;
    for (int i = 0; i < count; i++)
        inp_chunk_amounts(out, rec_time(i), site, &each);
    site.stack = rec_stack(out, "steady");
    if (site.state) site.state = INP_STATE_WAITING;
    for (int i = 0; i < 10000; i++)
        inp_chunk_amounts(out, REC_START + i, site, &steady);
    inp_buffer bytes = {0};
    rec_finish(out, &bytes);
    rec_move_to_file("side.inprof", &bytes);
    return rec_load("side.inprof");
}

static bool is_real(inp_type_set types, const char *type, int before, int after, inp_values each,
                    inp_values steady) {
    inprof_profile *a = side(types, before, each, steady), *b = side(types, after, each, steady);
    inprof_profile *typed = made_filter(a, NULL, type);
    const char *text = keep(inprof_profile_diff(typed, b, NULL, 0, NULL));
    inprof_profile_free(a);
    inprof_profile_free(b);
    inprof_profile_free(typed);
    return strstr(text, "Real changes") != NULL;
}

static void a_diff_knows_what_one_sample_weighs(void **state) {
    (void)state;
    const inp_values wait = {{1, 0, 10 * REC_MS}}, run = {{1, 10 * REC_MS, 10 * REC_MS}},
                     task = {.of[INP_TYPE_AWAIT] = 10 * REC_MS},
                     few = {{[INP_TYPE_ALLOCATION_SAMPLES] = 1, [INP_TYPE_ALLOC_OBJECTS] = 1}},
                     many = {{[INP_TYPE_ALLOCATION_SAMPLES] = 1, [INP_TYPE_ALLOC_OBJECTS] = 16000}};
    assert_false(is_real(INP_WALL_TYPES, "type=cpu", 50, 60, run, wait));
    assert_true(is_real(INP_WALL_TYPES, "type=cpu", 50, 150, run, wait));
    assert_false(is_real(INP_WALL_TYPES, "type=await", 50, 60, task, wait));
    assert_true(is_real(INP_WALL_TYPES, "type=await", 50, 150, task, wait));
    assert_false(is_real(INP_OBJECT_TYPES, NULL, 0, 2, many, few));
    assert_true(is_real(INP_OBJECT_TYPES, NULL, 0, 50, many, few));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(wall_time_is_split_by_state_with_awaits_apart),
        rec_test(each_value_has_its_states),
        rec_test(json_has_every_type_and_state),
        rec_test(a_type_shows_only_what_has_it),
        rec_test(allocations_have_objects_and_bytes_but_no_rate),
        rec_test(exports_weigh_by_the_type_shown),
        rec_test(a_diff_knows_what_one_sample_weighs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
