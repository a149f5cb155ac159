/* Pushes through a made-up exporter, whose requests are lines of text and whose server gives the
 * statuses other meanings than Pyroscope does. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "push/follow/follower.h"
#include "push/pyroscope/pyroscope.h"
#include "push/registry/registry.h"
#include "push/send/replay.h"
#include "push/shards.h"
#include "support/mode_recordings.h"

#define ID "00000000000000a1"
#define SEGMENT "42-" ID ".0.inprof"

enum { SAMPLES = 100, STEP = 7001 /* microseconds between samples */ };
enum { TAKEN = 400, TOO_LONG = 200, NEVER = 500, LATER = 413 };

static const inp_destination destination = {.server = "http://127.0.0.1", .service = "shop"};

static void *open_encoder(const inp_destination *to) {
    return strdup(to->service);
}

/* A line has the service, and a sample's time, CPU time, wall time and count. */
static bool encode(void *service, const inp_window *window, inp_buffer *bodies) {
    inp_buffer body = {0};
    for (size_t i = 0; i < INP_COUNT(window->samples, inp_window_sample); i++) {
        const inp_window_sample *sample = INP_ITEMS(window->samples, inp_window_sample) + i;
        const int64_t *amounts = sample->values.of;
        inp_buffer_printf(&body, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                          (const char *)service, sample->time - REC_START, amounts[INP_TYPE_CPU],
                          amounts[INP_TYPE_WALL], amounts[INP_TYPE_SAMPLES]);
    }
    return !body.size || inp_buffer_append(bodies, &body, sizeof body);
}

static size_t count_lines(inprof_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

static bool cut(inp_buffer *body, uint64_t shards) {
    size_t count = count_lines(inp_buffer_text(body)), line = 0, kept = 0;
    for (size_t i = 0; i < body->size && line < count; i++) {
        char byte = body->data[i];
        if (inp_shards_have(shards, line, count)) body->data[kept++] = byte;
        line += byte == '\n';
    }
    body->size = kept;
    return true;
}

static inp_response classify(long status, inprof_text body) {
    (void)body;
    return (inp_response){.kind = status == TAKEN      ? INP_RESPONSE_ACCEPTED
                                  : status == TOO_LONG ? INP_RESPONSE_TOO_LARGE
                                  : status == NEVER    ? INP_RESPONSE_REJECTED
                                                       : INP_RESPONSE_BUSY};
}

static const inp_exporter lines = {.max_age = 60 * INT64_C(1000000),
                                   .max_age_text = "a minute",
                                   .backlog_format = 'L',
                                   .needs_samples = true,
                                   .open = open_encoder,
                                   .encode = encode,
                                   .close = free,
                                   .cut = cut,
                                   .classify = classify};

/* This is the clock and the server. */
static struct {
    uint64_t now;
    long status;       /* The server gives this to each request that is not too long. */
    size_t most_lines; /* A request with more is too long. */
    size_t requests;
    inp_buffer stored; /* This has the lines that the server has taken. */
} world;

static uint64_t read_monotonic(void *context) {
    (void)context;
    return world.now;
}

static int64_t read_wall(void *context) {
    return REC_START + (int64_t)(read_monotonic(context) / INP_MICROSECOND);
}

static void pass_time(void *context, uint64_t timeout) {
    (void)context;
    world.now += timeout;
}

static void serve(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks) {
    (void)context;
    for (inp_post *post = posts; post < posts + count; post++) {
        *post = (inp_post){post->body, .has_begun = true, .was_sent_whole = true};
        assert_true(hooks->before_body(hooks->context));
        post->status = count_lines(post->body) > world.most_lines ? TOO_LONG : world.status;
        if (post->status == TAKEN)
            inp_buffer_printf(&world.stored, "%.*s", (int)post->body.size, post->body.data);
        world.requests++;
    }
}

static void begin_world(long status) {
    inp_buffer_free(&world.stored);
    world.now = 2 * INP_SECOND;
    world.status = status;
    world.most_lines = SIZE_MAX;
    world.requests = 0;
    inp_chunk_writer *writer = rec_writer(rec_process(ID, 42));
    uint32_t thread = inp_chunk_thread(writer, 1, 42, inp_text_of("main"));
    for (int64_t i = 0; i < SAMPLES; i++)
        inp_chunk_sample(writer, REC_START + i * STEP, thread, rec_stack(writer, "main;work"), 0,
                         1000 + i);
    inp_buffer bytes = {0};
    rec_finish(writer, &bytes);
    rec_move_to_file(SEGMENT, &bytes);
}

static void open_sender(inp_sender *sender, const inp_exporter *exporter, bool is_continuous) {
    *sender = (inp_sender){{read_monotonic, read_wall, pass_time, NULL},
                           inp_push_timing_read(INP_SECOND),
                           {.post = serve},
                           exporter,
                           .is_continuous = is_continuous};
    assert_true(inp_sender_open(sender, &destination, NULL));
    assert_true(inp_sender_add_checkpoint(sender, ".", &destination, NULL));
}

/* Pushes the directory as the uploader does, for that many seconds, and returns the counters. */
static inp_push_counters follow(const inp_exporter *exporter, uint64_t seconds) {
    inp_sender sender;
    open_sender(&sender, exporter, true);
    inp_follower follower = {&sender, .directory_scan = {.directory = "."}};
    assert_true(inp_follower_catch_up(&follower));
    inp_sender_wait(&sender, world.now + seconds * INP_SECOND);
    assert_true(inp_follower_catch_up(&follower));
    inp_push_counters counters = sender.counters;
    inp_follower_free(&follower);
    inp_sender_close(&sender);
    return counters;
}

/* Pushes a file as `inprof push` does, in windows of that length. */
static void replay(const char *path, uint64_t window) {
    inp_sender sender;
    open_sender(&sender, &lines, false);
    sender.timing.window = window;
    inprof_profile *profile = rec_load(path);
    assert_true(inp_replay(profile, &sender, &(inp_replay_omissions){0}, NULL));
    assert_false(inp_sender_has_lost_any(&sender));
    inprof_profile_free(profile);
    inp_sender_close(&sender);
}

static void assert_each_sample_arrived_once(void) {
    assert_int_equal(count_lines(inp_buffer_text(&world.stored)), SAMPLES);
    for (int i = 0; i < SAMPLES; i++) {
        char line[64];
        snprintf(line, sizeof line, "shop %d %d 0 1\n", i * STEP, (1000 + i) * 1000);
        assert_contains(world.stored.data, line);
    }
}

static size_t count_backlogs(void) {
    glob_t found = {0};
    glob(".*.unsent", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void a_follower_gives_each_sample_with_its_time(void **state) {
    (void)state;
    begin_world(TAKEN);
    assert_int_equal(follow(&lines, 10).windows[INP_PUSH_SENT], 1);
    follow(&lines, 10);
    assert_each_sample_arrived_once();
}

static void a_replay_gives_each_sample_with_its_time(void **state) {
    (void)state;
    begin_world(TAKEN);
    replay(SEGMENT, 100 * INP_MILLISECOND);
    assert_true(world.requests > 1);
    assert_each_sample_arrived_once();
}

static void a_wait_that_spans_windows_counts_once(void **state) {
    (void)state;
    begin_world(TAKEN);
    rec_write_wall("wall.inprof");
    replay("wall.inprof", 70 * INP_MILLISECOND);
    int64_t wall = 0, samples = 0;
    for (char *at = world.stored.data; *at; at++) {
        at += strlen("shop");
        strtoll(at, &at, 10);
        strtoll(at, &at, 10);
        wall += strtoll(at, &at, 10);
        samples += strtoll(at, &at, 10);
    }
    inprof_profile *profile = rec_load("wall.inprof");
    assert_int_equal(wall, profile->total.of[INP_TYPE_WALL]);
    assert_int_equal(samples, profile->total.of[INP_TYPE_SAMPLES]);
    inprof_profile_free(profile);
}

static void the_exporter_cuts_what_is_too_large(void **state) {
    (void)state;
    begin_world(TAKEN);
    world.most_lines = 15;
    assert_int_equal(follow(&lines, 30).windows[INP_PUSH_SENT], 1);
    assert_true(world.requests > SAMPLES / 15);
    assert_each_sample_arrived_once();
}

static void the_exporter_says_what_is_not_sent_again(void **state) {
    (void)state;
    begin_world(NEVER);
    assert_int_equal(follow(&lines, 30).windows[INP_PUSH_REFUSED], 1);
    assert_int_equal(world.requests, 1);
}

static void the_exporter_says_how_long_a_window_is_tried(void **state) {
    (void)state;
    begin_world(LATER);
    inp_push_counters counters = follow(&lines, 100);
    assert_true(counters.retries > 1);
    assert_int_equal(counters.windows[INP_PUSH_UNSENT], 1);
}

static void another_exporter_leaves_a_backlog_alone(void **state) {
    (void)state;
    begin_world(LATER);
    follow(&lines, 10);
    assert_int_equal(count_backlogs(), 1);
    world.requests = 0;
    follow(&inp_pyroscope_exporter, 10);
    assert_int_equal(world.requests, 0);
    world.status = TAKEN;
    assert_int_equal(follow(&lines, 10).windows[INP_PUSH_SENT], 1);
    assert_each_sample_arrived_once();
    assert_int_equal(count_backlogs(), 0);
}

static void the_registry_finds_an_exporter_by_name(void **state) {
    (void)state;
    assert_ptr_equal(inp_exporter_find(NULL), &inp_pyroscope_exporter);
    assert_ptr_equal(inp_exporter_find("pyroscope"), &inp_pyroscope_exporter);
    assert_null(inp_exporter_find("lines"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_follower_gives_each_sample_with_its_time),
        rec_test(a_replay_gives_each_sample_with_its_time),
        rec_test(a_wait_that_spans_windows_counts_once),
        rec_test(the_exporter_cuts_what_is_too_large),
        rec_test(the_exporter_says_what_is_not_sent_again),
        rec_test(the_exporter_says_how_long_a_window_is_tried),
        rec_test(another_exporter_leaves_a_backlog_alone),
        cmocka_unit_test(the_registry_finds_an_exporter_by_name),
    };
    return cmocka_run_group_tests_name("exporter", tests, NULL, NULL);
}
