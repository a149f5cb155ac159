/* What retention removes, and what it must leave alone. */
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include "retention/retention.h"
#include "support/ended.h"
#include "support/sampling.h"

#define PLENTY (UINT64_C(1) << 30)

enum { NOBODY = 65534 };

static inp_stats stats_of(const char *path) {
    inprof_profile *profile = rec_load(path);
    inp_stats stats = profile->stats;
    inprof_profile_free(profile);
    return stats;
}

static bool exists(uint64_t id, ended_traits traits, const char *suffix) {
    return access(ended_path(id, traits, suffix).text, F_OK) == 0;
}

static void write_killed(uint64_t id, ended_traits traits) {
    ended_write_segment(id, traits, 0, 3);
    ended_write_live(id, traits);
}

static void the_ended_leave_one_file_with_all_their_samples(void **state) {
    (void)state;
    ended_write_many(300);
    ended_run_retention(PLENTY);
    assert_int_equal(count_files("*"), 1);
    assert_int_equal(stats_of(".").samples, 300 * 6);
    assert_int_equal(stats_of(".").processes, 300);
}

static void max_size_takes_the_oldest_of_its_own_tree_and_counts_them(void **state) {
    (void)state;
    const ended_traits spared[] = {{.tree = 99},
                                   {.lives = true},
                                   {.is_in_other_namespace = true},
                                   {.is_of_old_release = true}};
    for (uint64_t i = 0; i < INP_LENGTH(spared); i++)
        ended_write_segment(1 + i, spared[i], 0, 1);
    for (uint64_t id = 10; id < 410; id++) {
        ended_write_segment(id, (ended_traits){0}, 0, id == 20 ? 400000 : 5);
        if (id % 100 == 9) ended_run_retention(64 << 10);
    }
    assert_in_range(ended_size_of("*"), 40 << 10, 64 << 10);
    for (uint64_t i = 0; i < INP_LENGTH(spared); i++)
        assert_true(exists(1 + i, spared[i], ".0.inprof"));
    inprof_profile *profile = rec_load(".");
    assert_int_equal(profile->stats.samples + profile->stats.counters.expired,
                     4 + 399 * 5 + 400000);
    uint64_t oldest_kept = 410 - (profile->stats.samples - 4) / 5;
    for (uint64_t id = 10; id < 410; id++) {
        bool is_kept =
            inp_table_find(&profile->strings, inp_id_text_of(id).text, 16) != INP_NO_INDEX;
        assert_int_equal(is_kept, id >= oldest_kept);
    }
    inprof_profile_free(profile);
}

static void the_trees_in_the_parts_of_a_file_are_one(void **state) {
    (void)state;
    const char *parts = "a.inprof.parts-000000";
    assert_int_equal(mkdir(parts, 0700), 0);
    for (uint64_t id = 1; id <= 20; id++)
        ended_write_segment(id, (ended_traits){parts, .tree = id}, 0, 1);
    inp_retention_run(
        &(inp_tree){ENDED_TREE, .options.max_size = PLENTY,
                    .output = {INP_OUTPUT_FILE, .directory = "./a.inprof.parts-000000"}});
    assert_int_equal(count_files("*/*"), 1);
    assert_int_equal(stats_of(parts).samples, 20);
}

static void a_named_directory_is_no_files_parts_whatever_its_name(void **state) {
    (void)state;
    const ended_traits other = {"spare.parts-profiles", .tree = 99};
    assert_int_equal(mkdir(other.directory, 0700), 0);
    for (uint64_t id = 1; id <= 20; id++)
        ended_write_segment(id, other, 0, 2000);
    inp_retention_run(
        &(inp_tree){ENDED_TREE, .options.max_size = 64 << 10,
                    .output = {INP_OUTPUT_DIRECTORY, .directory = "./spare.parts-profiles"}});
    assert_int_equal(count_files("*/[0-9]*"), 20);
}

static void only_the_live_files_of_the_dead_are_salvaged(void **state) {
    (void)state;
    const ended_traits foreign = {.tree = 99, .is_in_other_namespace = true};
    write_killed(1, (ended_traits){.tree = 99});
    write_killed(2, foreign);
    write_killed(3, foreign);
    write_killed(4, (ended_traits){.tree = 99, .lives = true});
    write_killed(5, (ended_traits){.is_of_old_release = true});
    int held = open(ended_path(3, foreign, ".live").text, O_RDONLY);
    assert_int_equal(flock(held, LOCK_SH), 0);
    ended_run_retention(PLENTY);
    close(held);
    for (uint64_t id = 1; id <= 5; id++)
        assert_int_equal(exists(id, foreign, ".live"), id >= 3);
    assert_int_equal(stats_of(".").samples, 5 * 3);
    assert_int_equal(stats_of(".").lost[INP_CAUSE_RING], 5 * 9);
}

static void the_salvaged_of_another_namespace_are_known_to_have_ended(void **state) {
    (void)state;
    for (uint64_t id = 1; id <= 6; id++) {
        write_killed(id, (ended_traits){.is_in_other_namespace = true});
        ended_run_retention(PLENTY);
    }
    assert_int_equal(count_files("*"), 1);
    assert_int_equal(stats_of(".").samples, 6 * 3);
}

static void a_stale_copy_of_a_live_file_costs_no_segment(void **state) {
    (void)state;
    write_killed(1, (ended_traits){0});
    ended_write_segment(1, (ended_traits){0}, 1, 4);
    for (int round = 0; round < 2; round++, ended_run_retention(PLENTY)) {
        assert_int_equal(stats_of(".").samples, 7);
        assert_int_equal(stats_of(".").lost[INP_CAUSE_RING], 0);
    }
    assert_int_equal(count_files("*.live"), 0);
}

static void salvage_writes_through_no_link_and_to_no_other_user(void **state) {
    (void)state;
    if (geteuid() != 0) skip(); /* it takes privilege */
    const ended_traits plain = {0};
    const char *const victims[] = {"linked", "pointed at", "owned"};
    for (uint64_t id = 1; id <= 3; id++) {
        write_killed(id, plain);
        assert_int_equal(chown(ended_path(id, plain, ".live").text, NOBODY, NOBODY), 0);
        assert_int_equal(rename(ended_path(id, plain, ".0.inprof").text, victims[id - 1]), 0);
    }
    uint64_t size = ended_size_of("[a-z]*");
    assert_int_equal(chown("linked", NOBODY, NOBODY), 0);
    assert_int_equal(link("linked", ended_path(1, plain, ".0.inprof").text), 0);
    assert_int_equal(symlink("pointed at", ended_path(2, plain, ".0.inprof").text), 0);
    assert_int_equal(rename("owned", ended_path(3, plain, ".0.inprof").text), 0);
    ended_run_retention(PLENTY);
    assert_int_equal(ended_size_of("*.0.inprof"), size);
    for (uint64_t id = 1; id <= 3; id++) {
        struct stat rest;
        assert_int_equal(stat(ended_path(id, plain, ".1.inprof").text, &rest), 0);
        assert_int_equal(rest.st_uid, NOBODY);
    }
    assert_int_equal(stats_of(".").lost[INP_CAUSE_RING], 3 * 9);
}

static void an_archive_has_one_owner_and_the_narrowest_mode(void **state) {
    (void)state;
    if (geteuid() != 0) skip(); /* it takes privilege */
    for (uint64_t id = 1; id <= 10; id++) {
        ended_write_segment(id, (ended_traits){0}, 0, id % 2 ? 1 : 100);
        inp_path path = ended_path(id, (ended_traits){0}, ".0.inprof");
        assert_int_equal(chown(path.text, id % 2 ? NOBODY : 0, id % 2 ? NOBODY : 0), 0);
        assert_int_equal(chmod(path.text, id == 7 ? 0600 : 0644), 0);
    }
    ended_run_retention(PLENTY);
    glob_t found;
    assert_int_equal(glob("*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 2);
    for (size_t i = 0; i < 2; i++) {
        struct stat file;
        assert_int_equal(stat(found.gl_pathv[i], &file), 0);
        assert_int_equal(stats_of(found.gl_pathv[i]).samples, file.st_uid ? 5 : 500);
        assert_int_equal(file.st_mode & 0777, file.st_uid ? 0600 : 0644);
    }
    globfree(&found);
}

static void write_tree_in(const char *directory, uint64_t id, ended_traits traits) {
    assert_int_equal(mkdir(directory, 0700), 0);
    traits.directory = directory;
    traits.tree = id;
    ended_write_segment(id, traits, 0, 3);
}

static void the_newest_temporary_directories_stay(void **state) {
    (void)state;
    for (uint64_t id = 1; id <= 40; id++) {
        char name[32], link[64];
        snprintf(name, sizeof name, "inprof-%06d", (int)id);
        snprintf(link, sizeof link, "%s/.output", name);
        write_tree_in(name, id, (ended_traits){.lives = id == 1});
        if (id != 2) assert_int_equal(symlink("file", link), 0); /* that one is the user's */
    }
    ended_write_live(40, (ended_traits){"inprof-000040", .tree = 40});
    assert_int_equal(mkdir("inprof-own", 0700), 0);
    inp_retention_run(&(inp_tree){ENDED_TREE, .options.max_size = PLENTY,
                                  .output = {INP_OUTPUT_NONE, .directory = "./inprof-own"}});
    assert_int_equal(count_files("inprof-00000[12]/*"), 2);
    assert_int_equal(count_files("inprof-00000[3-8]"), 0);
    assert_int_equal(count_files("inprof-0*"), 2 + 32);
    assert_int_equal(count_files("*/*.live"), 0);
    assert_int_equal(stats_of("inprof-000040").lost[INP_CAUSE_RING], 9);
}

static void root_removes_only_the_temporary_directories_that_it_made(void **state) {
    (void)state;
    if (geteuid() != 0) skip(); /* it takes privilege */
    for (uint64_t id = 1; id <= 40; id++) {
        char name[32], link[64];
        snprintf(name, sizeof name, "inprof-%06d", (int)id);
        snprintf(link, sizeof link, "%s/.output", name);
        write_tree_in(name, id, (ended_traits){0});
        assert_int_equal(symlink("file", link), 0);
        if (id <= 2) assert_int_equal(chown(name, NOBODY, NOBODY), 0);
        if (id == 1) assert_int_equal(lchown(link, NOBODY, NOBODY), 0);
    }
    assert_int_equal(mkdir("inprof-own", 0700), 0);
    inp_retention_run(&(inp_tree){ENDED_TREE, .options.max_size = PLENTY,
                                  .output = {INP_OUTPUT_NONE, .directory = "./inprof-own"}});
    assert_int_equal(count_files("inprof-000001/*"), 1);
    assert_int_equal(count_files("inprof-000002"), 0);
}

static void killed_parts_are_salvaged_and_stay_as_old_as_they_were(void **state) {
    (void)state;
    const char *const killed[] = {"a.inprof.parts-000000", "b.inprof.parts-000000"};
    for (uint64_t i = 0; i < 2; i++) {
        write_tree_in(killed[i], 1 + i, (ended_traits){0});
        ended_write_live(1 + i, (ended_traits){killed[i], .tree = 1 + i});
        assert_int_equal(utimensat(AT_FDCWD, killed[i], (struct timespec[]){{9, 0}, {9, 0}}, 0), 0);
    }
    assert_int_equal(mkdir("a.inprof.parts-000001", 0700), 0);
    inp_retention_run(
        &(inp_tree){ENDED_TREE, .options.max_size = 1,
                    .output = {INP_OUTPUT_FILE, .directory = "./a.inprof.parts-000001"}});
    assert_int_equal(count_files("a.*/*.live"), 0);
    assert_int_equal(count_files("b.*/*.live"), 1);
    assert_int_equal(stats_of(killed[0]).samples, 3);
    assert_int_equal(stats_of(killed[0]).lost[INP_CAUSE_RING], 9);
    struct stat directory;
    assert_int_equal(stat(killed[0], &directory), 0);
    assert_int_equal(directory.st_mtime, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(the_ended_leave_one_file_with_all_their_samples),
        rec_test(max_size_takes_the_oldest_of_its_own_tree_and_counts_them),
        rec_test(the_trees_in_the_parts_of_a_file_are_one),
        rec_test(a_named_directory_is_no_files_parts_whatever_its_name),
        rec_test(only_the_live_files_of_the_dead_are_salvaged),
        rec_test(the_salvaged_of_another_namespace_are_known_to_have_ended),
        rec_test(a_stale_copy_of_a_live_file_costs_no_segment),
        rec_test(salvage_writes_through_no_link_and_to_no_other_user),
        rec_test(an_archive_has_one_owner_and_the_narrowest_mode),
        rec_test(the_newest_temporary_directories_stay),
        rec_test(root_removes_only_the_temporary_directories_that_it_made),
        rec_test(killed_parts_are_salvaged_and_stay_as_old_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
