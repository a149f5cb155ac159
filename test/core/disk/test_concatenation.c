/* An output file that is a recording is joined from its parts, and loses nothing by that. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files/file.h"
#include "load/load.h"
#include "output/output_file.h"
#include "output/parts.h"
#include "support/ended.h"
#include "support/long_recordings.h"
#include "support/sampling.h"

#define PARTS "out.inprof.parts-000000"

/* The large segment has over a mebibyte. The ended processes have 33 samples, and 9 lost ones. */
enum { LONG_SECONDS = 1500, SAMPLES = (LONG_SECONDS + 10) * LONG_RATE + 33, PROCESSES = 7 };

static const inp_output output = {INP_OUTPUT_FILE, PARTS, .file = "out.inprof"};

/* The process ends when the file is complete but has yet to get its name. */
static bool dies_at_sync;

/* It then has this exit status. */
enum { KILLED = 99 };

/* This takes the place of the C library's. */
int fsync(int fd) {
    if (dies_at_sync) _exit(KILLED);
    return (int)syscall(SYS_fsync, fd);
}

/* Writes a large segment, a small one, an archive and a killed process. Returns the first's size.
 */
static uint64_t write_parts(void) {
    assert_int_equal(mkdir(PARTS, 0700), 0);
    assert_int_equal(chdir(PARTS), 0);
    ended_write_many(5);
    ended_run_retention(1 << 30);
    ended_write_segment(6, (ended_traits){0}, 0, 3);
    ended_write_live(6, (ended_traits){0});
    assert_int_equal(chdir(".."), 0);
    long_write(PARTS, (long_process){9, .tree = 9, .to = 10}, 0);
    return long_write(PARTS, (long_process){9, .tree = 9, .from = 10, .to = 10 + LONG_SECONDS}, 1);
}

static inp_stats assert_whole(const char *path) {
    inprof_profile *profile = rec_load(path);
    inp_stats stats = profile->stats;
    assert_int_equal(rec_warning_count(profile), 0);
    inprof_profile_free(profile);
    assert_int_equal(stats.samples, SAMPLES);
    assert_int_equal(stats.lost[INP_CAUSE_RING], 9);
    assert_int_equal(stats.processes, PROCESSES);
    return stats;
}

static inp_write_result write_file(inp_final_facts facts) {
    return inp_output_write(&output, &facts, NULL, NULL);
}

static mode_t mode_of_file(void) {
    struct stat file;
    assert_int_equal(stat(output.file, &file), 0);
    return file.st_mode & 0777;
}

static void the_last_writer_neither_reads_nor_copies_a_large_segment(void **state) {
    (void)state;
    uint64_t size = write_parts();
    mode_t mask = umask(027);
    uint64_t before = long_bytes_read() + long_bytes_written();
    assert_int_equal(write_file((inp_final_facts){.unsampled = 2, .is_last = true}), INP_WRITTEN);
    assert_in_range(long_bytes_read() + long_bytes_written() - before, 1, size / 8);
    umask(mask);
    inp_output_remove_parts(&output);
    assert_int_equal(assert_whole(output.file).counters.missed, 2);
    assert_int_equal(mode_of_file(), 0640);
    assert_int_equal(count_files(".inprof-*") + count_files("*"), 1);
}

static void the_end_of_the_file_costs_little_to_read(void **state) {
    (void)state;
    uint64_t size = write_parts();
    assert_int_equal(write_file((inp_final_facts){.is_last = true}), INP_WRITTEN);
    inp_output_remove_parts(&output);
    uint64_t before = long_bytes_read();
    inp_load_options options = {.since = REC_START + LONG_SECONDS * LONG_SECOND};
    inprof_profile *end = keep_profile(inp_load(&(const char *){output.file}, 1, &options, NULL));
    assert_int_equal(end->stats.samples, 10 * LONG_RATE);
    assert_in_range(long_bytes_read() - before, 1, size / 4);
}

static void a_period_of_the_file_tells_of_missed_processes(void **state) {
    (void)state;
    assert_int_equal(mkdir(PARTS, 0700), 0);
    long_write(PARTS, (long_process){9, .tree = 9, .to = 60}, 0);
    assert_int_equal(write_file((inp_final_facts){.unsampled = 2, .is_last = true}), INP_WRITTEN);
    inp_output_remove_parts(&output);
    inp_load_options options = {.since = REC_START + 50 * LONG_SECOND};
    inprof_profile *end = keep_profile(inp_load(&(const char *){output.file}, 1, &options, NULL));
    assert_int_equal(end->stats.counters.missed, 2);
}

/* A worker that could make no live file has yet to notice that its tree was stopped. */
static void a_process_that_still_writes_cannot_damage_the_file(void **state) {
    (void)state;
    write_parts();
    long_process worker = {9, .tree = 9, .from = 10, .to = 10 + LONG_SECONDS, .pid = getppid()};
    long_write(PARTS, worker, 1);
    int segment = open(PARTS "/7-0000000000000009.1.inprof", O_WRONLY | O_CLOEXEC);
    off_t end = segment < 0 ? -1 : lseek(segment, 0, SEEK_END);
    assert_int_equal(write_file((inp_final_facts){.is_last = true}), INP_WRITTEN);
    assert_true(inp_file_write_at(segment, (uint64_t)end, inp_text_of("its last block")));
    if (segment >= 0) close(segment);
    inp_output_remove_parts(&output);
    assert_whole(output.file);
}

static void an_early_writer_leaves_the_parts_as_they_were(void **state) {
    (void)state;
    write_parts();
    uint64_t size = ended_size_of(PARTS "/*");
    rec_write_file(output.file, REC_BYTES("old"));
    assert_int_equal(chmod(output.file, 0600), 0);
    assert_int_equal(write_file((inp_final_facts){.ending = INP_ENDING_SIGNAL}), INP_WRITTEN);
    assert_int_equal(ended_size_of(PARTS "/*"), size);
    inp_output_remove_parts(&output);
    assert_whole(output.file);
    assert_int_equal(mode_of_file(), 0600);
    inprof_profile *profile = rec_load(output.file);
    for (uint32_t i = 0; i < PROCESSES; i++)
        assert_int_equal(inp_process_at(profile, i)->counters.ending, INP_ENDING_SIGNAL);
    inprof_profile_free(profile);
}

static void a_writer_that_is_killed_leaves_each_sample_once(void **state) {
    (void)state;
    write_parts();
    pid_t child = fork();
    dies_at_sync = child == 0;
    if (child == 0) _exit((int)write_file((inp_final_facts){.is_last = true}));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), KILLED);
    assert_int_equal(count_files("out.inprof"), 0);
    assert_whole(PARTS);
    assert_int_equal(write_file((inp_final_facts){.is_last = true}), INP_WRITTEN);
    inp_output_remove_parts(&output);
    assert_whole(output.file);
}

static void a_full_disk_leaves_the_parts_whole_and_no_file(void **state) {
    (void)state;
    limit_file_size(write_parts() + 100);
    assert_int_equal(write_file((inp_final_facts){.is_last = true}), INP_CANNOT_WRITE);
    assert_int_equal(count_files(".inprof-*") + count_files("out.inprof"), 0);
    assert_whole(PARTS);
}

static void a_link_to_another_file_is_not_copied(void **state) {
    (void)state;
    write_parts();
    rec_write_file("secret", REC_BYTES("\0\0password"));
    assert_int_equal(link("secret", PARTS "/8-0000000000000008.0.inprof"), 0);
    assert_int_equal(write_file((inp_final_facts){.is_last = true}), INP_WRITTEN);
    inp_output_remove_parts(&output);
    assert_whole(output.file);
    inp_buffer bytes = rec_read_file(output.file);
    assert_null(memmem(bytes.data, bytes.size, "password", strlen("password")));
    inp_buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(the_last_writer_neither_reads_nor_copies_a_large_segment),
        SAMPLING_TEST(the_end_of_the_file_costs_little_to_read),
        SAMPLING_TEST(a_period_of_the_file_tells_of_missed_processes),
        SAMPLING_TEST(a_process_that_still_writes_cannot_damage_the_file),
        SAMPLING_TEST(an_early_writer_leaves_the_parts_as_they_were),
        SAMPLING_TEST(a_writer_that_is_killed_leaves_each_sample_once),
        SAMPLING_TEST(a_full_disk_leaves_the_parts_whole_and_no_file),
        SAMPLING_TEST(a_link_to_another_file_is_not_copied),
    };
    return cmocka_run_group_tests_name("concatenation", tests, NULL, NULL);
}
