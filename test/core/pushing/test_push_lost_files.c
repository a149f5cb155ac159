/* No window arrives twice when the checkpoint or the backlog is missing, old or damaged. */
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "support/outages.h"

/* No file can be made in a directory that is gone, whoever runs the test. */
static void windows_wait_in_memory_where_no_file_can_hold_them(void **state) {
    (void)state;
    push_world *world = begin_outage(500, 5 * MINUTE);
    inp_backlog_files *files = &world->sender.backlog.files;
    inp_backlog_files_close(files, inp_backlog_files_own(files), true);
    inp_backlog_files_free(files);
    assert_true(inp_backlog_files_add_directory(files, "gone"));
    live_through(world);
    assert_all_arrived_once(world);
    world->sender.deadline = 0;
    world->outage_end = HOUR;
    world_run(world, 10 * MINUTE);
    world->outage_end = 0;
    world_restart_pusher(world);
    world_run(world, 11 * MINUTE);
    assert_all_arrived_once(world);
    world_end(world);
}

static void a_checkpoint_of_marks_alone_still_holds(void **state) {
    (void)state;
    push_world *world = world_begin();
    glob_t checkpoints;
    assert_int_equal(glob(".*.pushed", 0, NULL, &checkpoints), 0);
    char line[64];
    snprintf(line, sizeof line, "00000000000000a1 %18lld\n", (long long)REC_START + 20000000);
    rec_write_file(checkpoints.gl_pathv[0], inp_text_of(line));
    globfree(&checkpoints);
    world_restart_pusher(world);
    world_run(world, MINUTE);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[WORLD_CPU][second], second >= 20);
    world_end(world);
}

static void a_checkpoint_and_backlog_that_a_cleaner_takes_are_written_again(void **state) {
    (void)state;
    for (int truncates = 0; truncates < 2; truncates++) {
        push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
        glob_t files;
        assert_int_equal(glob(truncates ? ".*.pushed" : ".*.[pu]*", 0, NULL, &files), 0);
        for (size_t i = 0; i < files.gl_pathc; i++)
            assert_int_equal(truncates ? truncate(files.gl_pathv[i], 0) : unlink(files.gl_pathv[i]),
                             0);
        globfree(&files);
        world->sender.deadline = 0;
        world_run(world, 95 * INP_SECOND);
        world->outage_end = 0;
        world_restart_pusher(world);
        world_run(world, 2 * MINUTE);
        assert_all_arrived_once(world);
        world_end(world);
    }
}

static void a_damaged_backlog_is_counted_and_never_sent(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
    glob_t files;
    assert_int_equal(glob(".*.unsent", 0, NULL, &files), 0);
    assert_int_equal(truncate(files.gl_pathv[0], 100), 0);
    globfree(&files);
    world->outage_end = world->sender.deadline = 0;
    world_run(world, 2 * MINUTE);
    assert_int_equal(windows_with(world, INP_PUSH_UNSENT), 5);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[WORLD_CPU][second], second < 20 || second >= 65);
    world_end(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(windows_wait_in_memory_where_no_file_can_hold_them),
        rec_test(a_checkpoint_of_marks_alone_still_holds),
        rec_test(a_checkpoint_and_backlog_that_a_cleaner_takes_are_written_again),
        rec_test(a_damaged_backlog_is_counted_and_never_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
