/* Which files a path stands for. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load/load.h"
#include "support/foreign.h"

#define PATHS(...) (const char *[]){__VA_ARGS__}, INP_LENGTH(((const char *[]){__VA_ARGS__}))

/* `warning` is a part of the only warning, or NULL for none. */
static void assert_loads(const char *const *paths, size_t count, uint64_t samples, uint64_t lost,
                         const char *warning) {
    inprof_error error;
    inprof_profile *profile = inprof_load(paths, count, &error);
    if (!profile) {
        fail_msg("%s", error.message);
        return;
    }
    assert_int_equal(profile->stats.samples, samples);
    assert_int_equal(profile->stats.lost[INP_CAUSE_RING], lost);
    assert_int_equal(rec_warning_count(profile), warning != NULL);
    if (warning) assert_contains(inprof_profile_warning(profile, 0), warning);
    inprof_profile_free(profile);
}

static void assert_fails(const char *const *paths, size_t count, const char *why) {
    inprof_error error;
    assert_null(inprof_load(paths, count, &error));
    assert_contains(error.message, why);
}

static void make_directory(const char *path) {
    assert_int_equal(mkdir(path, 0700), 0);
}

static void set_time(const char *path, time_t seconds) {
    const struct timespec times[] = {{seconds, 0}, {seconds, 0}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static void a_directory_gives_its_recordings_once(void **state) {
    (void)state;
    make_directory("d");
    make_directory("d/deeper");
    rec_write_plain("d/a.inprof", "a", 1);
    rec_write_plain("d/b.inprof", "b", 2);
    rec_write_plain("d/c.live.txt", "c", 4);
    rec_write_plain("d/deeper/d.inprof", "d", 8);
    rec_write_plain("e.live", "e", 16);
    assert_int_equal(symlink("d/a.inprof", "link"), 0);
    assert_loads(PATHS("d"), 3, 0, NULL);
    assert_loads(PATHS("d/", "./d/a.inprof", "link", "d"), 3, 0, NULL);
    assert_loads(PATHS("d/c.live.txt", "e.live"), 20, 0, NULL);
}

static void one_bad_file_does_not_cost_the_others(void **state) {
    (void)state;
    rec_write_file("bad.inprof", REC_BYTES("text"));
    assert_fails(PATHS("."), "bad.inprof is not a profile");
    rec_write_plain("good.inprof", "a", 2);
    assert_loads(PATHS("."), 2, 0, "bad.inprof is not a profile");
    assert_fails(PATHS("good.inprof", "bad.inprof"), "bad.inprof is not a profile");
    assert_int_equal(unlink("bad.inprof"), 0);
    assert_int_equal(mkfifo("fifo.inprof", 0600), 0);
    assert_loads(PATHS("."), 2, 0, "fifo.inprof is not a regular file");
}

static void a_path_without_a_profile_is_an_error(void **state) {
    (void)state;
    rec_write_file("empty.txt", REC_BYTES(""));
    assert_fails(PATHS("missing"), "cannot read missing: No such file or directory");
    assert_fails(PATHS("."), ". holds no recordings");
    assert_fails(PATHS("empty.txt"), "empty.txt is empty");
    assert_fails(NULL, 0, "no profile");
}

static void the_newest_parts_stand_for_their_file(void **state) {
    (void)state;
    make_directory("out.pb.gz.parts-a");
    make_directory("out.pb.gz.parts-b");
    rec_write_plain("out.pb.gz.parts-a/1-a.0.inprof", "a", 1);
    set_time("out.pb.gz.parts-a", 2000);
    set_time("out.pb.gz.parts-b", 1000);
    assert_loads(PATHS("out.pb.gz"), 1, 0, "out.pb.gz.parts-a, whose process had not finished");
    assert_fails(PATHS("out.pb"), "No such file");
    rec_write_plain("out.pb.gz", "c", 4);
    assert_loads(PATHS("out.pb.gz"), 4, 0, "left out out.pb.gz.parts-a");
    set_time("out.pb.gz", 1500);
    assert_loads(PATHS("./out.pb.gz"), 1, 0, "had not finished");

    rec_write_plain("out.pb.gz.parts-b/1-b.0.inprof", "b", 2);
    set_time("out.pb.gz.parts-b", 1000);
    inprof_profile *profile = inprof_load(PATHS("out.pb.gz"), NULL);
    assert_int_equal(profile->stats.samples, 1);
    assert_contains(inprof_profile_warning(profile, 0), "left out out.pb.gz.parts-b");
    inprof_profile_free(profile);
    assert_loads(PATHS("out.pb.gz.parts-b"), 2, 0, NULL);
    assert_int_equal(unlink("out.pb.gz.parts-a/1-a.0.inprof"), 0);
    assert_int_equal(unlink("out.pb.gz"), 0);
    assert_loads(PATHS("."), 2, 0, "out.pb.gz.parts-b, whose process had not finished");
}

static void the_live_rest_goes_once_with_the_segment_that_it_continues(void **state) {
    (void)state;
    rec_write_plain("42-a.0.inprof", "a", 1);
    inp_buffer bytes = {0};
    rec_plain(rec_process("a", 42), "main", 2, &bytes);
    rec_write_live("42-a.live", rec_process("a", 42), 1, bytes.size);
    rec_plain(rec_process("a", 42), "later", 4, &bytes);
    inp_buffer_append(&bytes, INP_BLOCK_MAGIC, 5);
    rec_move_to_file("42-a.1.inprof", &bytes);
    rec_write_plain("42-a.2.inprof", "a", 8);

    assert_loads(PATHS("."), 3, 9, NULL);
    assert_loads(PATHS("42-a.0.inprof"), 1, 0, NULL);
    assert_loads(PATHS("42-a.1.inprof"), 2, 9, NULL);
    assert_loads(PATHS("42-a.1.inprof", "42-a.live", ".", "42-a.0.inprof"), 3, 9, NULL);
}

static void a_live_file_needs_no_segment(void **state) {
    (void)state;
    rec_write_live("42-a.live", rec_process("a", 42), 0, 0);
    assert_loads(PATHS("."), 0, 9, NULL);
    rec_write_file("42-a.0.inprof", REC_BYTES(""));
    assert_loads(PATHS("."), 0, 9, NULL);
}

static void a_bad_live_file_does_not_cost_its_segments(void **state) {
    (void)state;
    rec_write_plain("42-a.0.inprof", "a", 1);
    rec_write_file("42-a.live", REC_BYTES("text"));
    assert_loads(PATHS("."), 1, 0, "42-a.live: not a live file");
    assert_int_equal(unlink("42-a.live"), 0);
    assert_int_equal(mkfifo("42-a.live", 0600), 0);
    assert_loads(PATHS("42-a.0.inprof"), 1, 0, "42-a.live");
}

static void a_tree_is_a_process_and_its_descendants(void **state) {
    (void)state;
    static const char *const members[][3] = {{"1.inprof", "grandchild", "child"},
                                             {"2.inprof", "child", "root"},
                                             {"3.inprof", "root", "elder"},
                                             {"4.inprof", "elder", ""},
                                             {"5.inprof", "loop", "loop"}};
    for (int i = 0; i < (int)INP_LENGTH(members); i++) {
        inp_process_info process = rec_process(members[i][1], i);
        process.parent_id = inp_text_of(members[i][2]);
        inp_buffer bytes = {0};
        rec_plain(process, "main", 1 << i, &bytes);
        rec_move_to_file(members[i][0], &bytes);
    }
    inprof_profile *profile = inp_load(PATHS("."), &(inp_load_options){.tree = "root"}, NULL);
    assert_int_equal(profile->stats.samples, 1 + 2 + 4);
    assert_int_equal(profile->stats.processes, 3);
    inprof_profile_free(profile);
}

static void write_gzipped(const char *from, const char *to) {
    inp_buffer plain = rec_read_file(from), packed = {0};
    foreign_gzip(inp_buffer_text(&plain), &packed);
    inp_buffer_free(&plain);
    rec_move_to_file(to, &packed);
}

static void a_directory_gives_other_formats_unless_it_has_recordings(void **state) {
    (void)state;
    rec_write_file("a.txt", REC_BYTES("a;b 1\n"));
    write_gzipped("a.txt", "a.collapsed.gz");
    rec_write_file("b.folded", REC_BYTES("a;b 2\n"));
    write_gzipped("b.folded", "b.folded.gz");
    assert_loads(PATHS("."), 3, 0, NULL);
    foreign_write_message("c.pb", foreign_pprof);
    assert_loads(PATHS("."), 9, 0, "share only their samples");
    rec_write_plain("d", "d", 16);
    write_gzipped("d", "d.inprof.gz");
    assert_loads(PATHS("."), 16, 0, "taken for exports and left out");
}

static void an_export_beside_its_segments_counts_once(void **state) {
    (void)state;
    rec_write_plain("42-0123456789abcdef.0.inprof", "0123456789abcdef", 1);
    rec_write_plain("other", "b", 2);
    inprof_profile *profile = inprof_load(PATHS(".", "other"), NULL);
    assert_true(inprof_profile_save(profile, "all.inprof", NULL));
    inprof_profile_free(profile);
    assert_loads(PATHS("."), 3, 0, NULL);
    assert_loads(PATHS("all.inprof"), 3, 0, NULL);
}

static void time_and_allocations_are_never_merged(void **state) {
    (void)state;
    foreign_write_message("cpu.pb", foreign_pprof);
    foreign_write_message("heap.pb", "1{1:1 2:2} 2{2:9} 6'' 6'alloc_space' 6'bytes'");
    assert_fails(PATHS("."), "heap.pb, which measures allocated bytes");
}

static void a_tree_is_read_from_recordings_alone(void **state) {
    (void)state;
    const inp_load_options options = {.tree = "root"};
    rec_write_file("a.folded", REC_BYTES("a;b 1\n"));
    assert_null(inp_load(PATHS("."), &options, NULL));
    rec_write_file("b.inprof", REC_BYTES("a;b 2\n"));
    rec_write_plain("c.inprof", "root", 4);
    write_gzipped("c.inprof", "d.inprof.gz");
    inprof_profile *profile = inp_load(PATHS("."), &options, NULL);
    assert_int_equal(profile->stats.samples, 4);
    inprof_profile_free(profile);
}

static void every_format_is_read_from_a_pipe(void **state) {
    (void)state;
    rec_write_plain("recording", "a", 6);
    rec_write_file("folded", REC_BYTES("a;b 6\n"));
    foreign_write_message("pprof", foreign_pprof);
    const char *const files[] = {"recording", "folded", "pprof"};
    for (size_t i = 0; i < 2 * INP_LENGTH(files); i++) {
        inp_buffer plain = rec_read_file(files[i / 2]), packed = {0}, path = {0};
        foreign_gzip(inp_buffer_text(&plain), &packed);
        const inp_buffer *bytes = i % 2 ? &packed : &plain;
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], bytes->data, bytes->size), bytes->size);
        close(ends[1]);
        inp_buffer_printf(&path, "/dev/fd/%d", ends[0]);
        assert_loads(PATHS(path.data), 6, 0, NULL);
        close(ends[0]);
        inp_buffer_free(&plain);
        inp_buffer_free(&packed);
        inp_buffer_free(&path);
    }
}

int main(void) {
    alarm(60); /* a FIFO that hangs the reader fails the run */
    const struct CMUnitTest tests[] = {
        rec_test(a_directory_gives_its_recordings_once),
        rec_test(one_bad_file_does_not_cost_the_others),
        rec_test(a_path_without_a_profile_is_an_error),
        rec_test(the_newest_parts_stand_for_their_file),
        rec_test(the_live_rest_goes_once_with_the_segment_that_it_continues),
        rec_test(a_live_file_needs_no_segment),
        rec_test(a_bad_live_file_does_not_cost_its_segments),
        rec_test(a_tree_is_a_process_and_its_descendants),
        rec_test(a_directory_gives_other_formats_unless_it_has_recordings),
        rec_test(an_export_beside_its_segments_counts_once),
        rec_test(time_and_allocations_are_never_merged),
        rec_test(a_tree_is_read_from_recordings_alone),
        rec_test(every_format_is_read_from_a_pipe),
    };
    return cmocka_run_group_tests_name("load", tests, NULL, NULL);
}
