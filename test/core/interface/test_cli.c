/* The command, run inside this process as an interpreter would run it. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/sampling/run_summary.h"
#include "support/mode_recordings.h"
#include "tree/unsampled.h"

static void move_descriptor(int from, int to) {
    assert_true(from >= 0 && dup2(from, to) == to && close(from) == 0);
}

static int redirect(int fd, const char *path, int access) {
    fflush(NULL);
    int saved = dup(fd), file = open(path, access | O_CREAT | O_TRUNC, 0600);
    move_descriptor(file, fd);
    return saved;
}

/* Leaves its output in the files `stdout` and `stderr`. */
static int run(const char *arguments, int stdout_access) {
    char line[256], *argv[16], *rest = line;
    int argc = 0;
    snprintf(line, sizeof line, "inprof %s", arguments);
    while ((argv[argc] = strtok_r(rest, " ", &rest)))
        argc++;
    int out = redirect(STDOUT_FILENO, "stdout", stdout_access);
    int err = redirect(STDERR_FILENO, "stderr", O_WRONLY);
    int status = inprof_main(argc, argv);
    move_descriptor(out, STDOUT_FILENO);
    move_descriptor(err, STDERR_FILENO);
    return status;
}

/* NULL stands for an empty file. */
static void assert_holds(const char *path, const char *part) {
    inp_buffer text = rec_read_file(path);
    if (part)
        assert_contains(text.data, part);
    else
        assert_string_equal(text.data, "");
    inp_buffer_free(&text);
}

static void assert_runs(const char *arguments, int status, const char *out, const char *err) {
    assert_int_equal(run(arguments, O_WRONLY), status);
    assert_holds("stdout", out);
    assert_holds("stderr", err);
}

static void help_and_version_go_to_stdout(void **state) {
    (void)state;
    assert_runs("--version", 0, "inprof " INPROF_VERSION "\n", NULL);
    assert_runs("--help", 0, "inprof export PROFILE... [FILTERS] -o FILE", NULL);
    assert_runs("report missing --help", 0, "  --by KEY ", NULL);
    assert_runs("export -h", 0, ".folded", NULL);
}

static void a_wrong_call_exits_with_2(void **state) {
    (void)state;
    assert_runs("", 2, NULL, "a command is needed");
    assert_runs("reprot", 2, NULL, "unknown command 'reprot'");
    assert_runs("report", 2, NULL, "a PROFILE is needed\nusage: inprof report ");
    assert_runs("report a --byx=1", 2, NULL, "unknown option '--byx'");
    assert_runs("report a --by", 2, NULL, "--by needs a value");
    assert_runs("report a --by=x --by y", 2, NULL, "--by is given twice");
    assert_runs("export a", 2, NULL, "-o FILE is needed");
    assert_runs("export missing -o a.png", 2, NULL, "must end in");
    assert_runs("report missing --tag route", 2, NULL, "--tag must be KEY=VALUE");
    assert_runs("report missing --depth 1 --depth 2", 2, NULL, "--depth is given twice");
    assert_runs("annotate missing --since soon", 2, NULL, "since must be");
    assert_runs("annotate missing -n many", 2, NULL, "limit must be");
    assert_runs("diff missing", 2, NULL, "two PROFILEs are needed");
    assert_runs("diff missing --by route", 2, NULL, "--by must be KEY=A,B");
    assert_runs("diff a b -o c.svg", 2, NULL, "must end in .html");
}

static void a_failure_exits_with_1(void **state) {
    (void)state;
    rec_write_shop("shop");
    assert_runs("report missing", 1, NULL, "inprof: cannot read missing");
    assert_runs("report shop --by nothing", 1, NULL, "the keys are");
    assert_runs("export shop -o no/a.pprof", 1, NULL, "cannot write no/a.pprof");
    assert_int_equal(run("report shop", O_RDONLY), 1);
    assert_holds("stderr", "cannot write to standard output");
}

static void report_takes_flags_anywhere_and_warns_on_stderr(void **state) {
    (void)state;
    rec_write_shop("shop");
    rec_write_shop("--by");
    rec_write_file("cut.inprof", REC_BYTES(""));
    assert_runs("report shop --by route", 0, "/cart", NULL);
    assert_runs("report --by=route -- --by", 0, "/cart", NULL);
    assert_runs("report shop cut.inprof", 0, "<module>", "inprof: warning: cut.inprof is cut");
}

static void every_view_takes_filters(void **state) {
    (void)state;
    rec_write_shop("shop");
    assert_runs("report shop --tag env=test --tag=env= --depth 1", 0, "15.0 ms  <module>", NULL);
    assert_runs("report shop --tag thread_name=main", 0, "(ring 2, max_size 1)", NULL);
    assert_runs("annotate shop --since 2ms --until 4ms", 0, "(30.0% of 100.0 ms)", NULL);
    assert_runs("diff shop --by env=prod,test --hide total", 0, "After      env=test", NULL);
    assert_runs("export shop --only walk --until 3ms -o out.folded", 0, NULL, NULL);
    assert_holds("out.folded", "walk;walk 1\n(other code) 1\n");
    assert_runs("export shop --tag env=x -o no.folded", 1, NULL, "the values are: prod, test");
    assert_int_equal(access("no.folded", F_OK), -1);
    assert_runs("report shop --only x", 1, NULL, "inprof: only: no code");
    assert_runs("report shop --hide x", 0, "total", "inprof: warning: hide: no code");
}

static void export_merges_and_may_replace_its_input(void **state) {
    (void)state;
    rec_write_plain("a.inprof", "a", 1);
    rec_write_plain("b.inprof", "b", 2);
    assert_runs("export a.inprof b.inprof --output=a.inprof", 0, NULL, NULL);
    assert_runs("export -oout.folded a.inprof", 0, NULL, NULL);
    assert_holds("out.folded", "main 3\n");
}

static void a_type_is_chosen_along_with_other_filters(void **state) {
    (void)state;
    rec_write_wall("w.inprof");
    assert_runs("report w.inprof --type await --since 501ms", 0, "100.0%  400.0 ms  fetch", NULL);
    assert_runs("report w.inprof", 0, "lock 200.0 ms (14.3%)", NULL);
    assert_runs("diff w.inprof --by route=/cart,/search --type cpu", 0, "CPU time per", NULL);
    assert_runs("export w.inprof --type bytes -o x.svg", 1, NULL,
                "its types are: samples, cpu, wall, await");
}

static void summarize(const char *path) {
    inprof_profile *profile = rec_load(path);
    int err = redirect(STDERR_FILENO, "stderr", O_WRONLY);
    inp_remember_stderr();
    inp_run_summarize(profile, path, &(inp_unsampled){0}, 500 * REC_MS);
    move_descriptor(err, STDERR_FILENO);
    inprof_profile_free(profile);
}

static void the_summary_of_a_run_fits_its_mode(void **state) {
    (void)state;
    rec_write_wall("w");
    summarize("w");
    assert_holds("stderr", "120 samples, 1.40 s of wall time and 250.0 ms of CPU in 1 process\n");
    assert_holds("stderr", "lock 200.0 ms (14.3%); tasks were suspended for 800.0 ms\n");
    rec_write_alloc("a", INP_ALLOC_TYPES);
    summarize("a");
    assert_holds("stderr", "2 samples, 1,110 objects and 3.0 MiB allocated in 1 process\n");
    assert_holds("stderr", "caveat: free lists hide some objects\ninprof: next:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(help_and_version_go_to_stdout),
        rec_test(a_wrong_call_exits_with_2),
        rec_test(a_failure_exits_with_1),
        rec_test(report_takes_flags_anywhere_and_warns_on_stderr),
        rec_test(every_view_takes_filters),
        rec_test(export_merges_and_may_replace_its_input),
        rec_test(a_type_is_chosen_along_with_other_filters),
        rec_test(the_summary_of_a_run_fits_its_mode),
    };
    return cmocka_run_group_tests_name("cli", tests, NULL, NULL);
}
