/* Each sample of an ended process is found once, however retention and its readers interleave. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load/load.h"
#include "push/follow/directory_scan.h"
#include "support/ended.h"
#include "support/sampling.h"

#define PLENTY (UINT64_C(1) << 30)

static const char *const here = ".";

/* The process ends in the middle of so many more changes to files. 0 is never. */
static int steps_left;

/* The next write fails when it is nearly done. */
static bool is_disk_full;

static bool is_last_step(void) {
    if (steps_left == 0) return false;
    return --steps_left == 0;
}

/* These take the place of the C library's. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    if (is_disk_full) {
        is_disk_full = false;
        syscall(SYS_pwrite64, fd, buf, n - 7, offset);
        errno = ENOSPC;
        return -1;
    }
    bool is_last = is_last_step();
    ssize_t written = syscall(SYS_pwrite64, fd, buf, is_last ? n - 7 : n, offset);
    if (is_last) _exit(1);
    return written;
}

int unlinkat(int fd, const char *name, int flag) {
    if (is_last_step()) _exit(1);
    return (int)syscall(SYS_unlinkat, fd, name, flag);
}

/* Returns whether the round was cut short. */
static bool retain_and_die(int step, uint64_t max_size) {
    pid_t child = fork();
    if (child == 0) {
        steps_left = step;
        ended_run_retention(max_size);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status) == 1;
}

static inp_stats read_stats(const inp_load_options *options) {
    inprof_error error;
    inprof_profile *profile = inp_load(&here, 1, options, &error);
    if (!profile) fail_msg("%s", error.message);
    if (rec_warning_count(profile)) fail_msg("%s", inprof_profile_warning(profile, 0));
    inp_stats stats = profile ? profile->stats : (inp_stats){0};
    inprof_profile_free(profile);
    return stats;
}

static void remove_files(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_int_equal(unlink(found.gl_pathv[i]), 0);
    globfree(&found);
}

/* Six processes with 33 samples, of which the last was killed with 9 lost ones in its live file. */
static void write_tree(void) {
    remove_files("*");
    ended_write_many(5);
    ended_write_segment(6, (ended_traits){0}, 0, 3);
    ended_write_live(6, (ended_traits){0});
}

static void assert_tree_is_whole(const inp_load_options *options) {
    inp_stats stats = read_stats(options);
    assert_int_equal(stats.samples, 33);
    assert_int_equal(stats.lost[INP_CAUSE_RING], 9);
    assert_int_equal(stats.processes, 6);
}

static void a_compactor_may_be_killed_at_any_step(void **state) {
    (void)state;
    int step = 1;
    for (write_tree(); retain_and_die(step, PLENTY); step++, write_tree()) {
        assert_tree_is_whole(NULL);
        ended_run_retention(PLENTY);
        assert_tree_is_whole(NULL);
        assert_int_equal(count_files("[0-9]*"), 0);
    }
    assert_true(step > 22);
}

static void an_expiry_may_be_killed_at_any_step(void **state) {
    (void)state;
    int step = 0;
    for (bool was_killed = true; was_killed;) {
        remove_files("*");
        ended_write_many(80);
        ended_run_retention(64 << 10);
        assert_true(count_files("ended-*") > 2);
        was_killed = retain_and_die(++step, 20 << 10);
        ended_run_retention(20 << 10);
        inp_stats stats = read_stats(NULL);
        assert_true(stats.counters.expired > 0);
        assert_int_equal(stats.samples + stats.counters.expired, 80 * 6);
    }
    assert_true(step > 6);
}

static void tend_when_due(uint64_t done, uint64_t total, void *context) {
    (void)done, (void)total;
    int *reads_left = context;
    if (--*reads_left == 0) ended_run_retention(PLENTY);
}

static void retention_may_come_between_any_two_reads(void **state) {
    (void)state;
    int reads_left = 0;
    for (int reads = 1; reads_left == 0; reads++) {
        write_tree();
        ended_write_segment(7, (ended_traits){0}, 0, 0);
        ended_write_live(7, (ended_traits){0});
        reads_left = reads;
        inp_stats stats = read_stats(
            &(inp_load_options){.progress = tend_when_due, .progress_context = &reads_left});
        assert_int_equal(stats.samples, 33);
        assert_int_equal(stats.lost[INP_CAUSE_RING], 18);
    }
}

static void an_archive_is_a_plain_recording_too(void **state) {
    (void)state;
    write_tree();
    ended_run_retention(PLENTY);
    glob_t found;
    assert_int_equal(glob("ended-*", 0, NULL, &found), 0);
    assert_int_equal(rename(found.gl_pathv[0], "copy.inprof"), 0);
    assert_tree_is_whole(NULL);
    inp_buffer bytes = rec_read_file("copy.inprof");
    rec_move_to_file(found.gl_pathv[0], &bytes);
    globfree(&found);
    assert_tree_is_whole(NULL); /* the copy passes for an export */
}

static uint64_t samples_despite_damage(size_t *warnings) {
    inprof_profile *profile = inp_load(&here, 1, NULL, NULL);
    assert_non_null(profile);
    uint64_t samples = profile ? profile->stats.samples : 0;
    *warnings = rec_warning_count(profile);
    inprof_profile_free(profile);
    return samples;
}

static void damage_costs_one_segment_and_retention_adds_none(void **state) {
    (void)state;
    ended_write_many(3);
    ended_run_retention(PLENTY);
    glob_t found;
    assert_int_equal(glob("ended-*", 0, NULL, &found), 0);
    inp_buffer bytes = rec_read_file(found.gl_pathv[0]);
    size_t warnings;
    for (size_t at = 1; at <= bytes.size; at += at < 20 ? 1 : 13) {
        remove_files("*");
        bytes.data[at - 1] ^= 0x40;
        rec_write_file(found.gl_pathv[0], inp_buffer_text(&bytes));
        bytes.data[at - 1] ^= 0x40;
        ended_write_segment(9, (ended_traits){0}, 0, 100);
        uint64_t samples = samples_despite_damage(&warnings);
        /* A block that claims a newer version at the very start has the file refused. */
        assert_in_range(samples, at == 9 ? 100 : 115, 118);
        assert_true(samples == 118 || warnings > 0);
        ended_run_retention(PLENTY);
        assert_int_equal(samples_despite_damage(&warnings), samples);
    }
    remove_files("*");
    rec_write_file(found.gl_pathv[0], (inprof_text){bytes.data, bytes.size - 1});
    assert_int_equal(samples_despite_damage(&warnings), 15);
    assert_true(warnings > 0);
    inp_buffer_free(&bytes);
    globfree(&found);
}

static void a_tree_keeps_a_grandchild_whose_parent_is_gone(void **state) {
    (void)state;
    ended_write_segment(2, (ended_traits){.parent = 1}, 0, 1);
    ended_write_segment(3, (ended_traits){.parent = 2}, 0, 2);
    ended_write_segment(4, (ended_traits){.tree = 99}, 0, 4);
    for (uint64_t id = 5; id < 9; id++)
        ended_write_segment(id, (ended_traits){.parent = 1}, 0, 8);
    inp_id_text tree = inp_id_text_of(ENDED_TREE), child = inp_id_text_of(2);
    for (int round = 0; round < 2; round++, ended_run_retention(PLENTY)) {
        assert_int_equal(read_stats(&(inp_load_options){.tree = tree.text}).samples, 35);
        assert_int_equal(read_stats(&(inp_load_options){.tree = child.text}).samples, 3);
    }
    assert_int_equal(count_files("ended-*"), 1);
}

typedef struct following {
    inp_push_clock clock;
    inp_directory_scan directory_scan;
    inp_symbols symbols;
} following;

static void begin_following(following *self, const char *directory) {
    *self = (following){inp_push_system_clock(NULL, NULL),
                        {directory, .tree = ENDED_TREE},
                        .symbols.profile = inp_profile_new(true)};
}

/* Gives the samples so far. */
static uint64_t take_all(following *self) {
    inp_followed *process;
    INP_EACH_MEMBER (self->directory_scan, process) {
        process->reader.clock = &self->clock;
        process->is_claimed = true;
        inp_process_reader_read(&process->reader, &self->symbols, INT64_MAX);
        assert_false(process->reader.has_met_damage || process->reader.has_missed_segment);
    }
    return (uint64_t)self->symbols.profile->event_sums.taken.of[INP_TYPE_SAMPLES];
}

static uint64_t catch_up(following *self) {
    assert_true(inp_directory_scan_update(&self->directory_scan));
    return take_all(self);
}

static void end_following(following *self) {
    inprof_profile *profile = self->symbols.profile;
    inp_directory_scan_free(&self->directory_scan);
    inp_symbols_free(&self->symbols);
    inprof_profile_free(profile);
}

static void a_follower_takes_each_block_once_at_any_step(void **state) {
    (void)state;
    bool was_killed = true;
    for (int step = 1; was_killed; step++) {
        write_tree();
        ended_write_segment(7, (ended_traits){.tree = 99}, 0, 100);
        following early, between, late;
        begin_following(&early, here);
        begin_following(&between, here);
        begin_following(&late, here);
        assert_int_equal(catch_up(&early), 33);
        assert_true(inp_directory_scan_update(&between.directory_scan));
        was_killed = retain_and_die(step, PLENTY);
        assert_int_equal(take_all(&between), 33);
        assert_int_equal(catch_up(&late), 33);
        ended_write_segment(8, (ended_traits){0}, 0, 2);
        ended_run_retention(PLENTY);
        following *const all[] = {&early, &between, &late};
        for (size_t i = 0; i < 3; i++) {
            assert_int_equal(catch_up(all[i]), 35);
            assert_int_equal(catch_up(all[i]), 35);
            assert_int_equal(all[i]->directory_scan.ids.count, 1); /* that of the other tree */
            assert_int_equal(all[i]->directory_scan.readers.archives.keys.count, 0);
            end_following(all[i]);
        }
    }
}

static void a_follower_outlasts_the_files_and_the_directory(void **state) {
    (void)state;
    const uint64_t id = (uint64_t)getpid(); /* a file's name has it for the pid too */
    const ended_traits traits = {"out", .lives = true};
    following self;
    begin_following(&self, "out");
    assert_int_equal(mkdir("out", 0700), 0);
    ended_write_segment(id, traits, 0, 1);
    assert_int_equal(catch_up(&self), 1);

    assert_int_equal(rename("out", "away"), 0);
    for (int round = 0; round < 3; round++)
        assert_int_equal(catch_up(&self), 1);
    assert_int_equal(rename("away", "out"), 0);
    assert_int_equal(catch_up(&self), 1);

    assert_int_equal(truncate(ended_path(id, traits, ".0.inprof").text, 0), 0);
    assert_int_equal(catch_up(&self), 1);
    ended_write_segment(id, traits, 1, 2);
    assert_int_equal(catch_up(&self), 3);

    /* What is written before a file is removed is still taken. */
    inp_path path = ended_path(id, traits, ".1.inprof");
    inp_buffer bytes = rec_read_file(path.text);
    int fd = open(path.text, O_WRONLY | O_APPEND);
    assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
    close(fd);
    inp_buffer_free(&bytes);
    remove_files("out/*");
    assert_int_equal(catch_up(&self), 5);
    ended_write_segment(id, traits, 2, 4);
    assert_int_equal(catch_up(&self), 9);
    end_following(&self);
}

static void a_follower_reads_an_archive_that_is_rotated_away(void **state) {
    (void)state;
    following self;
    begin_following(&self, here);
    ended_write_many(5);
    ended_run_retention(PLENTY);
    uint64_t samples = 5 * 6;
    for (uint64_t id = 10; id < 40; id += 10) {
        assert_int_equal(catch_up(&self), samples);
        ended_write_segment(id, (ended_traits){0}, 0, 2);
        ended_run_retention(PLENTY);
        remove_files("*");
        for (uint64_t later = id + 1; later <= id + 5; later++)
            ended_write_segment(later, (ended_traits){0}, 0, 1);
        ended_run_retention(PLENTY);
        assert_true(inp_directory_scan_update(&self.directory_scan));
        samples += 2 + 5;
    }
    for (int round = 0; round < 3; round++)
        assert_int_equal(catch_up(&self), samples);
    glob_t open_files;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &open_files), 0);
    for (size_t i = 0; i < open_files.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        if (readlink(open_files.gl_pathv[i], target, sizeof target - 1) > 0)
            assert_null(strstr(target, ".inprof (deleted)"));
    }
    globfree(&open_files);
    end_following(&self);
}

static void an_entry_that_found_no_room_is_not_counted_beside_its_expiry(void **state) {
    (void)state;
    ended_write_many(5);
    ended_run_retention(PLENTY);
    ended_write_segment(6, (ended_traits){0}, 0, 1);
    const struct timespec long_ago[] = {{9, 0}, {9, 0}};
    utimensat(AT_FDCWD, ended_path(6, (ended_traits){0}, ".0.inprof").text, long_ago, 0);
    uint64_t size = ended_size_of("*");
    is_disk_full = true;
    for (int round = 0; round < 2; round++) {
        ended_run_retention(size + size / 16);
        inp_stats stats = read_stats(&(inp_load_options){0});
        assert_int_equal(stats.samples + stats.counters.expired, 5 * 6 + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_compactor_may_be_killed_at_any_step),
        rec_test(an_expiry_may_be_killed_at_any_step),
        rec_test(retention_may_come_between_any_two_reads),
        rec_test(an_archive_is_a_plain_recording_too),
        rec_test(damage_costs_one_segment_and_retention_adds_none),
        rec_test(a_tree_keeps_a_grandchild_whose_parent_is_gone),
        rec_test(a_follower_takes_each_block_once_at_any_step),
        rec_test(a_follower_outlasts_the_files_and_the_directory),
        rec_test(a_follower_reads_an_archive_that_is_rotated_away),
        rec_test(an_entry_that_found_no_room_is_not_counted_beside_its_expiry),
    };
    return cmocka_run_group_tests_name("archive", tests, NULL, NULL);
}
