/* Who can read a file after it is saved, and which names are refused. These need root. */
#include <fcntl.h>
#include <glob.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/atomic_file.h"
#include "platform/libc.h"
#include "support/recordings.h"

enum { ALICE = 61001, BOB = 61002 };

static inprof_error error;

static int set_up(void **state) {
    umask(022);
    return rec_enter_directory(state) || chmod(".", 0777);
}

static int tear_down(void **state) {
    if (getuid() == 0 && (seteuid(0) || setegid(0))) return -1;
    glob_t left;
    int found = glob(".inprof-*", 0, NULL, &left);
    if (found == GLOB_NOMATCH) found = glob("*/.inprof-*", 0, NULL, &left);
    globfree(&left);
    return rec_leave_directory(state) || found != GLOB_NOMATCH;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void become(uid_t user) {
    assert_true(seteuid(0) == 0 && setegid(user) == 0 && seteuid(user) == 0);
}

static void give(const char *path, uid_t user, gid_t group) {
    if (getuid() != 0) skip();
    assert_int_equal(lchown(path, user, group), 0);
}

static void make_file(const char *path, mode_t mode, uid_t user, gid_t group) {
    rec_write_file(path, REC_BYTES("the old content"));
    give(path, user, group);
    assert_int_equal(chmod(path, mode), 0);
}

static void make_directory(const char *path, mode_t mode) {
    assert_true(mkdir(path, 0) == 0 && chmod(path, mode) == 0);
}

static void make_link(const char *path, const char *target, uid_t user) {
    assert_int_equal(symlink(target, path), 0);
    give(path, user, user);
}

static inp_atomic_file *begin(const char *path) {
    inp_atomic_file *file = inp_atomic_file_open(path, false, &error);
    if (file) inp_atomic_file_write(file, REC_BYTES("new"));
    return file;
}

static bool save(const char *path) {
    inp_atomic_file *file = begin(path);
    return file && inp_atomic_file_commit(file, &error);
}

/* `expected` is "MODE USER:GROUP CONTENT". */
static void assert_file(const char *path, const char *expected) {
    become(0);
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    inp_buffer content = rec_read_file(path);
    char found[128];
    snprintf(found, sizeof found, "%o %u:%u %s", status.st_mode & ALLPERMS, status.st_uid,
             status.st_gid, content.data);
    inp_buffer_free(&content);
    assert_string_equal(found, expected);
}

static void assert_refused(const char *path, const char *cause) {
    assert_false(save(path));
    assert_contains(error.message, cause);
    assert_false(inp_atomic_file_check(path, NULL, &error));
    assert_contains(error.message, cause);
}

static void mode_owner_and_group_are_kept_and_the_temporary_is_private(void **state) {
    (void)state;
    make_file("out", 0660, ALICE, BOB);
    inp_atomic_file *file = begin("out");
    glob_t found;
    assert_int_equal(glob(".inprof-*", 0, NULL, &found), 0);
    assert_file(found.gl_pathv[0], "600 0:0 ");
    globfree(&found);
    assert_true(inp_atomic_file_commit(file, &error));
    assert_file("out", "660 61001:61002 new");
}

static void a_private_file_is_its_owners_alone(void **state) {
    (void)state;
    make_file("old", 0644, ALICE, ALICE);
    make_directory("closed", 0755);
    make_file("closed/out", 0644, BOB, BOB);
    const char *const paths[] = {"new", "old", "closed/out"};
    for (size_t i = 0; i < INP_LENGTH(paths); i++) {
        if (i == 2) become(BOB);
        inp_atomic_file *file = inp_atomic_file_open_within(paths[i], false, 0700, &error);
        assert_true(file && inp_atomic_file_commit(file, &error));
    }
    assert_file("new", "600 0:0 ");
    assert_file("old", "600 61001:61001 ");
    assert_file("closed/out", "600 61002:61002 ");
}

static void an_acl_is_kept_and_none_is_inherited(void **state) {
    (void)state;
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {{POSIX_ACL_XATTR_VERSION},
             {{ACL_USER_OBJ, 6, ~0U},
              {ACL_USER, 4, BOB},
              {ACL_GROUP_OBJ, 0, ~0U},
              {ACL_MASK, 4, ~0U},
              {ACL_OTHER, 0, ~0U}}};
    const char *name = "system.posix_acl_access";
    make_file("with", 0600, ALICE, ALICE);
    make_file("without", 0640, ALICE, ALICE);
    assert_int_equal(setxattr("with", name, &acl, sizeof acl, 0), 0);
    assert_true(save("with"));
    assert_int_equal(setxattr(".", "system.posix_acl_default", &acl, sizeof acl, 0), 0);
    assert_true(save("without"));

    char kept[sizeof acl];
    assert_int_equal(getxattr("with", name, kept, sizeof kept), sizeof acl);
    assert_memory_equal(kept, &acl, sizeof acl);
    assert_int_equal(getxattr("without", name, NULL, 0), -1);
    assert_file("with", "640 61001:61001 new");
    assert_file("without", "640 61001:61001 new");
}

static void a_user_who_cannot_give_files_away_writes_into_the_file(void **state) {
    (void)state;
    make_file("of_the_team", 0660, ALICE, BOB);
    make_file("of_another_group", 0640, BOB, ALICE);
    make_directory("closed", 0755);
    make_file("closed/out", 0600, BOB, BOB);
    become(BOB);
    assert_true(save("of_the_team") && save("of_another_group") && save("closed/out"));
    assert_file("of_the_team", "660 61001:61002 new");
    assert_file("of_another_group", "640 61002:61001 new");
    assert_file("closed/out", "600 61002:61002 new");
}

static void what_cannot_be_kept_lets_in_no_new_reader(void **state) {
    (void)state;
    make_file("linked", 0640, BOB, ALICE);
    assert_int_equal(link("linked", "other_name"), 0);
    make_file("public", 0644, 0, ALICE);
    make_file("private", 0640, 0, ALICE);
    become(BOB);
    assert_true(save("linked") && save("public") && save("private"));
    assert_file("linked", "600 61002:61002 new");
    assert_file("other_name", "640 61002:61001 the old content");
    assert_file("public", "644 61002:61002 new");
    assert_file("private", "600 61002:61002 new");
}

static void a_file_that_may_not_be_written_is_not_replaced(void **state) {
    (void)state;
    make_file("own", 0444, BOB, BOB);
    make_file("theirs", 0644, ALICE, ALICE);
    become(BOB);
    assert_refused("own", "own: Permission denied");
    assert_refused("theirs", "theirs: Permission denied");
    assert_file("own", "444 61002:61002 the old content");
    assert_true(save("own"));
    assert_file("own", "444 61002:61002 new");
}

static void a_planted_link_is_refused_wherever_it_lies_in_the_path(void **state) {
    (void)state;
    make_directory("tmp", 01777);
    make_directory("etc", 0755);
    make_file("etc/file", 0600, 0, 0);
    make_link("tmp/last", "../etc/file", ALICE);
    make_link("tmp/dangling", "../etc/missing", ALICE);
    make_link("tmp/middle", "../etc", ALICE);
    make_link("chain", "tmp/last", 0);
    make_link("through", "tmp/middle/file", 0);
    const char *const paths[] = {"tmp/last", "tmp/dangling", "tmp/middle/file",
                                 "chain",    "through",      "/proc/self/cwd/tmp//./last"};
    for (size_t i = 0; i < INP_LENGTH(paths); i++)
        assert_refused(paths[i], "is a symbolic link of another user (uid 61001)");
    assert_file("etc/file", "600 0:0 the old content");
    assert_int_equal(access("etc/missing", F_OK), -1);
}

static void the_links_that_the_kernel_trusts_are_followed(void **state) {
    (void)state;
    make_directory("tmp", 01777);
    make_directory("home", 0777);
    make_link("tmp/of_the_owner", "own", 0);
    make_link("tmp/own", "../home/not_sticky", BOB);
    make_link("home/not_sticky", "/proc/self/cwd/out", ALICE);
    become(BOB);
    assert_true(save("tmp/of_the_owner"));
    assert_file("out", "644 61002:61002 new");
}

static void a_planted_file_is_refused(void **state) {
    (void)state;
    make_directory("tmp", 01777);
    make_file("tmp/out", 0666, ALICE, ALICE);
    assert_refused("tmp/out", "is a file of another user (uid 61001)");
    assert_file("tmp/out", "666 61001:61001 the old content");
}

static void what_changes_during_a_save_redirects_nothing(void **state) {
    (void)state;
    make_directory("tmp", 01777);
    make_directory("tmp/inner", 0755);
    make_directory("etc", 0755);
    make_file("etc/out", 0600, 0, 0);
    inp_atomic_file *linked = begin("tmp/linked"), *planted = begin("tmp/planted"),
                    *moved = begin("tmp/inner/out");
    make_link("tmp/linked", "../etc/out", ALICE);
    make_file("tmp/planted", 0666, ALICE, ALICE);
    assert_int_equal(rename("tmp/inner", "tmp/moved"), 0);
    make_link("tmp/inner", "../etc", ALICE);
    assert_false(inp_atomic_file_commit(linked, &error));
    assert_false(inp_atomic_file_commit(planted, &error));
    assert_true(inp_atomic_file_commit(moved, &error));
    assert_file("etc/out", "600 0:0 the old content");
    assert_file("tmp/planted", "666 61001:61001 the old content");
    assert_file("tmp/moved/out", "644 0:0 new");
}

static void *save_often(void *failures) {
    for (int i = 0; i < 200; i++) {
        inp_atomic_file *file = inp_atomic_file_open("out", false, NULL);
        struct stat status;
        *(int *)failures += !file || !inp_atomic_file_commit(file, NULL) ||
                            stat("out", &status) != 0 || (status.st_mode & ALLPERMS) != 0640;
    }
    return NULL;
}

static void saves_at_the_same_time_all_succeed_and_keep_the_mode(void **state) {
    (void)state;
    make_file("out", 0640, ALICE, BOB);
    pthread_t threads[8];
    int failures[INP_LENGTH(threads)] = {0}, total = 0;
    for (size_t i = 0; i < INP_LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, save_often, &failures[i]), 0);
    for (size_t i = 0; i < INP_LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
        total += failures[i];
    }
    assert_int_equal(total, 0);
    assert_file("out", "640 61001:61002 ");
}

static void a_file_that_is_mounted_gets_the_content(void **state) {
    (void)state;
    make_file("outside", 0600, ALICE, ALICE);
    make_file("inside", 0644, 0, 0);
    assert_true(unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, "") == 0);
    assert_int_equal(mount("outside", "inside", "", MS_BIND, ""), 0);
    bool is_saved = save("inside");
    assert_int_equal(umount("inside"), 0);
    assert_true(is_saved);
    assert_file("outside", "600 61001:61001 new");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(mode_owner_and_group_are_kept_and_the_temporary_is_private),
        TEST(a_private_file_is_its_owners_alone),
        TEST(an_acl_is_kept_and_none_is_inherited),
        TEST(a_user_who_cannot_give_files_away_writes_into_the_file),
        TEST(what_cannot_be_kept_lets_in_no_new_reader),
        TEST(a_file_that_may_not_be_written_is_not_replaced),
        TEST(a_planted_link_is_refused_wherever_it_lies_in_the_path),
        TEST(the_links_that_the_kernel_trusts_are_followed),
        TEST(a_planted_file_is_refused),
        TEST(what_changes_during_a_save_redirects_nothing),
        TEST(saves_at_the_same_time_all_succeed_and_keep_the_mode),
        TEST(a_file_that_is_mounted_gets_the_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
