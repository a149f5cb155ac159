/* How a file is replaced, and the folded format. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/recordings.h"

static inprof_profile *load_shop(void) {
    rec_write_shop("shop");
    return rec_load("shop");
}

static void assert_file(const char *path, const char *expected) {
    inp_buffer text = rec_read_file(path);
    assert_string_equal(text.data, expected);
    inp_buffer_free(&text);
}

static const char shop_folded[] = "(native thread) 1\n(lost) 2\n<module>;total 2\n"
                                  "<module>;walk;walk 1\n<module>;(truncated);walk 1\n";

static void folded_text_counts_samples(void **state) {
    (void)state;
    inprof_profile *profile = load_shop();
    assert_true(inprof_profile_save(profile, "out.folded", NULL));
    assert_file("out.folded", shop_folded);
    inprof_profile_free(profile);
}

static void folded_names_stay_names_and_lines_are_merged(void **state) {
    (void)state;
    static const char *const names[] = {"#a;b\r\nc", "f_[k]", "", "step 12"};
    inp_chunk_writer *writer = rec_writer(rec_process("a", 1));
    for (uint32_t line = 1; line <= 2; line++) {
        uint32_t stack = 0;
        for (size_t i = 0; i < INP_LENGTH(names); i++) {
            uint32_t function =
                inp_chunk_function(writer, inp_text_of(names[i]), inp_text_of("f"), 1);
            stack = inp_chunk_stack(writer, stack, function, line);
        }
        inp_chunk_sample(writer, REC_START, 0, stack, 0, 1);
    }
    inp_buffer bytes = {0};
    rec_finish(writer, &bytes);
    rec_move_to_file("odd", &bytes);
    inprof_profile *profile = rec_load("odd");
    assert_true(inprof_profile_save(profile, "out.folded", NULL));
    assert_file("out.folded", "_a:b??c;f-[k];(unknown);step_12 2\n");
    inprof_profile_free(profile);
}

static void a_link_is_followed_and_the_umask_honoured(void **state) {
    (void)state;
    inprof_profile *profile = load_shop();
    assert_int_equal(mkdir("d", 0700), 0);
    assert_int_equal(symlink("target", "d/link.folded"), 0);
    mode_t mask = umask(027);
    bool saved = inprof_profile_save(profile, "d/link.folded", NULL);
    umask(mask);
    assert_true(saved);
    assert_file("d/target", shop_folded);
    struct stat status;
    assert_true(lstat("d/target", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_true(lstat("d/link.folded", &status) == 0 && S_ISLNK(status.st_mode));
    inprof_profile_free(profile);
}

/* SIGXFSZ would end this program. */
static void a_failed_save_leaves_the_old_file_and_nothing_else(void **state) {
    (void)state;
    static const char *const paths[] = {"out.inprof", "out.pb.gz", "out.folded", "out.html",
                                        "out.svg"};
    inprof_profile *profile = load_shop();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    for (size_t i = 0; i < INP_LENGTH(paths); i++) {
        rec_write_file(paths[i], REC_BYTES("old"));
        inprof_error error;
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max}), 0);
        bool saved = inprof_profile_save(profile, paths[i], &error);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
        assert_false(saved);
        assert_contains(error.message, "File too large");
        assert_file(paths[i], "old");
    }
    glob_t left;
    assert_int_equal(glob(".[!.]*", 0, NULL, &left), GLOB_NOMATCH);
    globfree(&left);
    inprof_profile_free(profile);
}

static void a_bad_target_is_named_with_its_cause(void **state) {
    (void)state;
    char loop[128];
    snprintf(loop, sizeof loop, "loop.pprof: %s", strerror(ELOOP));
    const char *const cases[][2] = {
        {"out.txt", "out.txt: the name must end in .inprof, .pb.gz, .pprof, .html, .svg, "
                    ".speedscope.json or .folded"},
        {"no/out.pprof", "no/out.pprof: No such file or directory"},
        {"fifo.pprof", "fifo.pprof: it is not a regular file"},
        {"loop.pprof", loop},
    };
    assert_int_equal(mkfifo("fifo.pprof", 0600), 0);
    assert_int_equal(symlink("loop.pprof", "loop.pprof"), 0);
    inprof_profile *profile = load_shop();
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        inprof_error error;
        assert_false(inprof_profile_save(profile, cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(folded_text_counts_samples),
        rec_test(folded_names_stay_names_and_lines_are_merged),
        rec_test(a_link_is_followed_and_the_umask_honoured),
        rec_test(a_failed_save_leaves_the_old_file_and_nothing_else),
        rec_test(a_bad_target_is_named_with_its_cause),
    };
    return cmocka_run_group_tests_name("save", tests, NULL, NULL);
}
