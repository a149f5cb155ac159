/* A period costs what it holds, whatever else lies beside it, and skipping loses none of it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "load/load.h"
#include "support/ended.h"
#include "support/long_recordings.h"
#include "support/seeded.h"

#define TREE UINT64_C(0xabc0000000000001)
#define TREE_TEXT "abc0000000000001"

enum { HOUR = 3600 };

/* A few chunks and the ends of a few files are no more. */
enum { FEW_BYTES = 300 << 10 };

/* This is what a load has found, and what it has cost. */
typedef struct outcome {
    uint64_t samples, wall, bytes_read, bytes_decoded;
    int64_t began;
} outcome;

static void note_progress(uint64_t done, uint64_t total, void *decoded) {
    (void)total;
    *(uint64_t *)decoded = done;
}

/* The period has the seconds from `from` on and before `to`, and no end if that is 0. */
static outcome load(const char *tree, int64_t from, int64_t to) {
    outcome result = {0};
    inp_load_options options = {.since = from ? REC_START + from * LONG_SECOND : 0,
                                .until = to ? REC_START + to * LONG_SECOND - 1 : 0,
                                .tree = tree,
                                .progress = note_progress,
                                .progress_context = &result.bytes_decoded};
    uint64_t before = long_bytes_read();
    inprof_error error;
    inprof_profile *profile = inp_load(&(const char *){"."}, 1, &options, &error);
    result.bytes_read = long_bytes_read() - before;
    if (!profile) fail_msg("%s", error.message);
    if (!profile) return result;
    result.samples = profile->stats.samples;
    result.wall = profile->stats.wall;
    result.began = profile->began;
    inprof_profile_free(profile);
    return result;
}

static void the_end_of_a_long_segment_costs_its_last_chunks(void **state) {
    (void)state;
    assert_true(long_write(".", (long_process){TREE, .tree = TREE, .to = HOUR}, 0) > 8 * FEW_BYTES);
    outcome last = load(TREE_TEXT, HOUR - 5, 0);
    assert_int_equal(last.samples, 5 * LONG_RATE);
    assert_in_range(last.bytes_read, 1, FEW_BYTES);
    outcome middle = load(NULL, HOUR / 3, HOUR / 3 + 7);
    assert_int_equal(middle.samples, 7 * LONG_RATE);
    assert_in_range(middle.bytes_read, 1, 4 * FEW_BYTES); /* Two searches halve their way there. */
    assert_in_range(middle.bytes_decoded, 1, FEW_BYTES / 3);
}

static void earlier_segments_and_other_trees_are_not_decoded(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        long_process child = {0xaa, TREE, .from = i * 200, .to = (i + 1) * 200};
        long_write(".", child, (uint32_t)i);
    }
    long_write(".", (long_process){0xbb, .tree = 0xbb, .to = HOUR / 2}, 0);
    long_write(".", (long_process){TREE, .tree = TREE, .from = 900, .to = 910}, 0);
    outcome slice = load(TREE_TEXT, 905, 0);
    assert_int_equal(slice.samples, 5 * LONG_RATE);
    assert_int_equal(slice.began, REC_START);
    assert_in_range(slice.bytes_read, 1, FEW_BYTES);
    assert_in_range(slice.bytes_decoded, 1, 10 << 10);
    assert_int_equal(load(TREE_TEXT, 790, 0).samples, 20 * LONG_RATE);
}

static void a_joined_file_is_decoded_only_where_the_period_lies(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    long_pack((long_process){1, .tree = 1, .to = 1000}, &bytes);
    long_pack((long_process){2, .to = 700}, &bytes);
    long_pack((long_process){3, .tree = 3, .to = 400}, &bytes);
    uint64_t size = bytes.size;
    rec_move_to_file("joined.inprof", &bytes);
    outcome period = load(NULL, 500, 510);
    assert_int_equal(period.samples, 2 * 10 * LONG_RATE);
    assert_in_range(period.bytes_decoded, 1, size / 10);
}

/* An export has a process's counters and its error only in its first block. */
static void a_period_of_an_export_tells_of_its_losses(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    inp_chunk_writer *writer = rec_writer(rec_process("0000000000000002", 7));
    inp_chunk_counters(writer, &(inp_counters){.missed = 1, .throttled = 2, .tags_dropped = 3});
    inp_chunk_error(writer, inp_text_of("no timer"));
    assert_true(inp_chunk_end_block(writer, REC_START, &bytes));
    inp_chunk_writer_free(writer);
    long_pack((long_process){2, .to = 60}, &bytes);
    rec_move_to_file("export.inprof", &bytes);
    inp_load_options options = {.since = REC_START + 50 * LONG_SECOND};
    inprof_profile *end = inp_load(&(const char *){"export.inprof"}, 1, &options, NULL);
    inp_stats stats = end ? end->stats : (inp_stats){0};
    inprof_profile_free(end);
    assert_int_equal(stats.samples, 10 * LONG_RATE);
    assert_int_equal(stats.counters.missed, 1);
    assert_int_equal(stats.counters.throttled, 2);
    assert_int_equal(stats.counters.tags_dropped, 3);
    assert_non_null(stats.error);
}

static void archives_that_were_closed_earlier_are_not_read(void **state) {
    (void)state;
    for (uint64_t id = 1; id <= 100; id++)
        ended_write_segment(id, (ended_traits){0}, 0, 900);
    ended_run_retention(1 << 20);
    uint64_t size = ended_size_of("ended-*");
    assert_true(size > 500 << 10);
    int64_t tomorrow = time(NULL) + 24 * HOUR - REC_START / LONG_SECOND;
    assert_in_range(load(NULL, tomorrow, 0).bytes_read, 1, size / 2);
    assert_in_range(load(TREE_TEXT, 0, 0).bytes_read, 0, 1 << 10);
    assert_int_equal(load(NULL, 0, 0).samples, 100 * 900);
}

/* The child has ended before the clock was set, so only its parent knows how to date it. */
static void a_clock_step_hides_nothing(void **state) {
    (void)state;
    for (int step = -2 * HOUR; step <= 2 * HOUR; step += 4 * HOUR) {
        long_process root = {TREE, 0, TREE, 0, 300, .step_at = 250, .step = step * LONG_SECOND};
        long_write(".", root, 0);
        long_write(".", (long_process){TREE + 1, TREE, TREE, .to = 200}, 0);
        assert_int_equal(load(TREE_TEXT, step + 190, 0).samples, (110 + 10) * LONG_RATE);
        assert_int_equal(load(NULL, step + 50, step + 60).samples, 2 * 10 * LONG_RATE);
    }
}

/* A task's wait is written when it ends, however long ago it began. */
static void a_wait_that_is_written_late_is_found(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    inp_process_info process = rec_process(TREE_TEXT, 7);
    process.mode = inp_text_of("wall");
    process.types = INP_WALL_TYPES;
    inp_chunk_writer *writer = rec_writer(process);
    for (int second = 10; second <= 500; second += 10) {
        inp_chunk_restart(writer);
        inp_chunk_site site = {inp_chunk_thread(writer, 1, 7, inp_text_of("main")),
                               rec_stack(writer, "main;sleep"), .state = INP_STATE_WAITING};
        inp_values values = {.of[INP_TYPE_WALL] = 300 * LONG_SECOND * 1000};
        if (second == 300) inp_chunk_amounts(writer, REC_START, site, &values);
        assert_true(inp_chunk_end_block(writer, REC_START + second * LONG_SECOND, &bytes));
    }
    inp_chunk_writer_free(writer);
    rec_move_to_file("7-" TREE_TEXT ".0.inprof", &bytes);
    assert_int_equal(load(NULL, 100, 110).wall, 10 * LONG_SECOND * 1000);
    assert_int_equal(load(NULL, 295, 0).wall, 5 * LONG_SECOND * 1000);
}

static uint64_t samples_within(const inprof_profile *whole, int64_t from, int64_t to) {
    uint64_t count = 0;
    for (size_t i = 0; i < INP_COUNT(whole->events, inp_event); i++) {
        int64_t time = INP_ITEMS(whole->events, inp_event)[i].time - REC_START;
        count += time >= from * LONG_SECOND && (!to || time < to * LONG_SECOND);
    }
    return count;
}

static void damage_and_false_file_times_cost_no_more_than_in_a_whole_reading(void **state) {
    (void)state;
    enum { SECONDS = 160 };
    inp_buffer clean = {0};
    long_pack((long_process){TREE, .tree = TREE, .to = SECONDS}, &clean);
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        const char *path = round % 2 ? "7-" TREE_TEXT ".0.inprof" : "joined.inprof";
        inp_buffer bytes = {0};
        inp_buffer_append(&bytes, clean.data, clean.size - seeded_below(&seed, 2000));
        for (int i = 0; i < 3; i++) {
            size_t at = 1 + seeded_below(&seed, (uint32_t)bytes.size - 2000);
            unsigned char *head =
                memmem(bytes.data + at, 2000, INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE);
            head[seeded_below(&seed, 36)] ^= (unsigned char)(1U << seeded_below(&seed, 8));
        }
        rec_move_to_file(path, &bytes);
        assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
        inprof_profile *whole = rec_load(path);
        int64_t from = seeded_below(&seed, SECONDS);
        int64_t to = round % 4 < 2 ? 0 : from + 1 + seeded_below(&seed, 40);
        assert_int_equal(load(NULL, from, to).samples, samples_within(whole, from, to));
        inprof_profile_free(whole);
        assert_int_equal(unlink(path), 0);
    }
    inp_buffer_free(&clean);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(the_end_of_a_long_segment_costs_its_last_chunks),
        rec_test(earlier_segments_and_other_trees_are_not_decoded),
        rec_test(a_joined_file_is_decoded_only_where_the_period_lies),
        rec_test(a_period_of_an_export_tells_of_its_losses),
        rec_test(archives_that_were_closed_earlier_are_not_read),
        rec_test(a_clock_step_hides_nothing),
        rec_test(a_wait_that_is_written_late_is_found),
        rec_test(damage_and_false_file_times_cost_no_more_than_in_a_whole_reading),
    };
    return cmocka_run_group_tests_name("period cost", tests, NULL, NULL);
}
