/* What backlogs and checkpoints may take of a disk, and what becomes of files that are not what
 * they seem.
 */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "retention/disk_budget.h"
#include "support/ended.h"
#include "support/push_world.h"
#include "support/sampling.h"
#include "support/seeded.h"

enum { PUSHERS = 8, USUAL_SEEDS = 30 };

static inp_push_checkpoint no_checkpoint;

static void mount_disk(const char *options) {
    if (geteuid() != 0) skip(); /* it takes privilege */
    assert_true(unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, "") == 0);
    assert_int_equal(mkdir("disk", 0700), 0);
    assert_int_equal(mount("none", "disk", "tmpfs", 0, options), 0);
}

static uint64_t percent_taken(void) {
    struct statvfs disk;
    assert_int_equal(statvfs("disk", &disk), 0);
    return 100 - 100 * disk.f_bfree / disk.f_blocks;
}

/* Returns whether there was room for it. */
static bool add_window(inp_backlog *backlog, size_t size) {
    static char zeros[1 << 20];
    inp_buffer body = {.data = zeros, .size = size};
    if (!inp_backlog_has_room(backlog)) return false;
    assert_true(inp_backlog_add(backlog, 1, &(inp_buffer){0},
                                &(inp_buffer){.data = (char *)&body, .size = sizeof body}));
    return true;
}

static void a_backlog_ends_at_its_bound_and_uses_its_room_again(void **state) {
    (void)state;
    mount_disk("size=1g");
    inp_backlog backlog = {.checkpoint = &no_checkpoint};
    assert_true(inp_backlog_files_add_directory(&backlog.files, "disk"));
    for (int round = 0; round < 3; round++) {
        while (add_window(&backlog, 1 << 20)) {
        }
        assert_int_equal(ended_size_of("disk/.*.unsent") >> 20, 64);
        inp_backlog_remove(&backlog, INP_ITEMS(backlog.windows, inp_queued_window));
    }
    inp_backlog_close(&backlog, "an hour");
    assert_int_equal(umount("disk"), 0);
}

static void check_that_pushers_share_a_tenth(bool is_temporary) {
    mount_disk("size=32m");
    inp_backlog backlogs[PUSHERS];
    char directories[PUSHERS][32];
    for (int i = 0; i < PUSHERS; i++) {
        backlogs[i] = (inp_backlog){&no_checkpoint,
                                    .fallback_directory = is_temporary ? strdup("disk") : NULL};
        snprintf(directories[i], sizeof *directories, "disk/inprof-%d", is_temporary ? i : 0);
        mkdir(directories[i], 0700);
        assert_true(inp_backlog_files_add_directory(&backlogs[i].files, directories[i]));
    }
    for (int round = 0; round < 20; round++)
        for (int i = 0; i < PUSHERS; i++)
            assert_true(add_window(&backlogs[i], 64 << 10));
    assert_in_range(percent_taken(), 5, 10);
    for (int i = 0; i < PUSHERS; i++) {
        inp_backlog_close(&backlogs[i], "an hour");
        if (is_temporary) assert_int_equal(rmdir(directories[i]), 0);
    }
    assert_in_range(percent_taken(), 5, 10);
    assert_int_equal(umount("disk"), 0);
}

static void the_pushers_of_a_directory_share_a_tenth(void **state) {
    (void)state;
    check_that_pushers_share_a_tenth(false);
}

static void the_pushers_of_a_temporary_place_share_a_tenth(void **state) {
    (void)state;
    check_that_pushers_share_a_tenth(true);
}

static void live_files_leave_room_for_a_backlog(void **state) {
    (void)state;
    mount_disk("size=32m");
    int fd = open("disk/1-0000000000000001.live.new", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(fd, 3 << 20), 0);
    close(fd);
    inp_tree tree = {.output = {INP_OUTPUT_DIRECTORY, .directory = "disk"}};
    assert_true(inp_disk_allows_live_file(&tree));
    tree.pushes = true;
    assert_false(inp_disk_allows_live_file(&tree));
    assert_int_equal(umount("disk"), 0);
}

static void a_file_that_is_larger_than_any_backlog_is_left_alone(void **state) {
    (void)state;
    const char *path = "./.0000000000000000.1.unsent";
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(fd, (off_t)1 << 30), 0);
    close(fd);
    inp_backlog backlog = {.checkpoint = &no_checkpoint};
    assert_true(inp_backlog_files_add_directory(&backlog.files, "."));
    inp_backlog_files_search(&backlog.files);
    inp_backlog_read(&backlog, false);
    inp_backlog_close(&backlog, "an hour");
    assert_int_equal(ended_size_of(path), 1 << 30);
}

/* Most of it goes where the windows have their headers. The new pusher's own file is empty. */
static void damage_backlog(uint64_t *seed) {
    glob_t found;
    assert_int_equal(glob(".*.unsent", 0, NULL, &found), 0);
    const char *path = found.gl_pathv[ended_size_of(found.gl_pathv[0]) ? 0 : 1];
    uint32_t size = (uint32_t)ended_size_of(path);
    int fd = open(path, O_WRONLY);
    for (uint32_t count = 1 + seeded_below(seed, 12); count > 0; count--) {
        uint32_t at = seeded_below(seed, size);
        if (seeded_below(seed, 2)) at = at - at % INP_BACKLOG_ALIGNMENT + at % 96;
        char byte = (char)(seeded_below(seed, 2) ? 0xff : seeded_below(seed, 256));
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
    }
    if (seeded_below(seed, 4) == 0) assert_int_equal(ftruncate(fd, seeded_below(seed, size)), 0);
    close(fd);
    globfree(&found);
}

static unsigned seed_count(void) {
    const char *asked = getenv("PUSH_SEEDS");
    return asked ? (unsigned)strtoul(asked, NULL, 10) : USUAL_SEEDS;
}

static void new_windows_go_whatever_the_damage(void **state) {
    (void)state;
    for (uint64_t number = 0; number < seed_count(); number++) {
        uint64_t seed = number;
        push_world *world = world_begin();
        world_add_memory(world);
        world->answer = 500;
        world->outage_end = 60 * INP_SECOND;
        world_run(world, 50 * INP_SECOND);
        world_restart_pusher(world);
        damage_backlog(&seed);
        world_run(world, 150 * INP_SECOND);
        for (size_t second = 0; second < world->seconds; second++) {
            unsigned arrivals = world->arrivals[WORLD_CPU][second];
            if ((second > 60 && !arrivals) || arrivals > 1)
                fail_msg("seed %d: second %zu arrived %u times", (int)number, second, arrivals);
        }
        world_end(world);
    }
}

static void a_temporary_checkpoint_forgets_the_workers_that_have_expired(void **state) {
    (void)state;
    enum { ROUNDS = 10, WORKERS = 100, FIRST = 1000 };
    push_world *world = world_begin();
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (uint64_t id = round * WORKERS; id < (round + 1) * WORKERS; id++)
            ended_write_segment(FIRST + id, (ended_traits){0}, 0, 0);
        ended_run_retention(64 << 10);
        world->follower.owns_checkpoint = true;
        world_run(world, world->now + 25 * INP_SECOND);
        assert_true(inp_push_checkpoint_has_claimed(&world->sender.checkpoint,
                                                    FIRST + (round + 1) * WORKERS - 1));
        world->sender.deadline = 0;
    }
    assert_in_range(ended_size_of(".*.pushed"), 1, 20 << 10);
    world_restart_pusher(world);
    world_run(world, world->now + 25 * INP_SECOND);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[WORLD_CPU][second], 1);
    world_end(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_backlog_ends_at_its_bound_and_uses_its_room_again),
        rec_test(the_pushers_of_a_directory_share_a_tenth),
        rec_test(the_pushers_of_a_temporary_place_share_a_tenth),
        rec_test(live_files_leave_room_for_a_backlog),
        rec_test(a_file_that_is_larger_than_any_backlog_is_left_alone),
        rec_test(new_windows_go_whatever_the_damage),
        rec_test(a_temporary_checkpoint_forgets_the_workers_that_have_expired),
    };
    return cmocka_run_group_tests_name("backlog", tests, NULL, NULL);
}
