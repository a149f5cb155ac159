/* Run blocks that overlap: each gets its own period and its own output. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sampling.h"

static inprof_run *begin(const char *output) {
    inprof_error error;
    inprof_option options[] = {{"rate", "1000"}, {"output", output}};
    inprof_run *run = inprof_run_begin(options, output ? 2 : 1, NULL, &error);
    if (!run) fail_msg("%s", error.message);
    return run;
}

static inprof_profile *end(inprof_run *run) {
    inprof_error error;
    inprof_profile *profile;
    if (!inprof_run_end(run, &profile, &error)) fail_msg("%s", error.message);
    return profile ? keep_profile(profile) : NULL;
}

/* Each step of a test works in a function that is named by one digit. */
static void work_in_step(int step) {
    fake_work_sampled((char[]){(char)('0' + step), '\0'}, 2);
}

static void assert_has_steps(const inprof_profile *profile, int first, int last) {
    assert_non_null(profile);
    for (int step = 0; step < 6; step++) {
        bool has = total_in(profile, (char[]){(char)('0' + step), '\0'}).count > 0;
        if (has != (step >= first && step <= last))
            fail_msg("step %d is wrong in the profile of steps %d to %d", step, first, last);
    }
}

static void three_blocks_end_in_any_order(void **state) {
    (void)state;
    static const char *const orders[] = {"abc", "acb", "bac", "bca", "cab", "cba"};
    static const char *const outputs[] = {"a.inprof", "b.inprof", "c.inprof"};
    for (size_t order = 0; order < INP_LENGTH(orders); order++) {
        inprof_run *runs[3];
        int last_steps[3];
        for (int i = 0; i < 3; i++) {
            runs[i] = begin(outputs[i]);
            work_in_step(i);
        }
        for (int turn = 0; turn < 3; turn++) {
            int i = orders[order][turn] - 'a';
            last_steps[i] = 2 + turn;
            assert_int_equal(inprof_run_will_stop(runs[i]), turn == 2);
            assert_has_steps(end(runs[i]), i, last_steps[i]);
            assert_int_equal(inprof_running(), turn < 2);
            if (turn < 2) work_in_step(3 + turn);
            assert_has_steps(load_recording(outputs[i]), i, last_steps[i]);
        }
        for (int i = 0; i < 3; i++)
            assert_has_steps(load_recording(outputs[i]), i, last_steps[i]);
        assert_int_equal(count_files("*"), 3);
    }
}

/* The first block has the steps 0 and 1, and the second has 1 and 2. */
static inprof_run *outlast(const char *first_output, const char *second_output) {
    inprof_run *first = begin(first_output);
    work_in_step(0);
    inprof_run *second = begin(second_output);
    work_in_step(1);
    assert_has_steps(end(first), 0, 1);
    work_in_step(2);
    return second;
}

static void a_directory_holds_the_periods_of_its_own_blocks(void **state) {
    (void)state;
    inprof_run *second = outlast("a/", "b/");
    assert_has_steps(load_recording("a"), 0, 1);
    end(second);
    assert_int_equal(count_files("a/*") + count_files("a/.[!.]*"), 1);
    assert_has_steps(load_recording("a"), 0, 1);
    assert_has_steps(load_recording("b"), 1, 2);

    inprof_profile *later = end(outlast("both/", "both/"));
    assert_has_steps(load_recording("both"), 0, 2);
    assert_int_equal(total_in(load_recording("both"), "1").count, total_in(later, "1").count);
}

static void an_output_in_the_environment_is_the_whole_samplings(void **state) {
    (void)state;
    setenv("INPROF_OUTPUT", "all.inprof", 1);
    inprof_profile *second = end(outlast(NULL, NULL));
    unsetenv("INPROF_OUTPUT");
    assert_has_steps(second, 1, 2);
    assert_has_steps(load_recording("all.inprof"), 0, 2);
}

static void a_stop_writes_the_blocks_that_it_cuts_short(void **state) {
    (void)state;
    inprof_run *second = outlast("a.inprof", "b.inprof");
    assert_has_steps(stop_sampling(), 0, 2);
    start_sampling(state, "");
    assert_null(end(second));
    assert_true(inprof_running());
    assert_has_steps(load_recording("a.inprof"), 0, 1);
    assert_has_steps(load_recording("b.inprof"), 1, 2);
}

static void an_exit_writes_them_too(void **state) {
    (void)state;
    inprof_run *second = outlast("a.inprof", "b.inprof");
    inprof_before_exit(true);
    assert_null(end(second));
    assert_has_steps(load_recording("a.inprof"), 0, 1);
    assert_has_steps(load_recording("b.inprof"), 1, 2);
    assert_int_equal(count_files("*"), 2);
}

static pid_t fork_alone(void) {
    assert_true(park_drain());
    pid_t child = fork();
    inprof_unpark();
    return child;
}

static void await_success(pid_t child) {
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void a_directory_has_no_child_of_a_later_block(void **state) {
    (void)state;
    inprof_run *second = outlast("a/", "b/");
    pid_t child = fork_alone();
    if (child == 0) {
        work_in_step(3);
        inprof_before_exit(true);
        _exit(0);
    }
    await_success(child);
    assert_has_steps(load_recording("a"), 0, 1);
    assert_has_steps(end(second), 1, 3);
    assert_has_steps(load_recording("a"), 0, 1);
    assert_int_equal(count_files("a/*"), 1);
}

/* The root process stops after step 1. The child's blocks have the steps 1 to 3, and 3 to 4. */
static _Noreturn void outlast_the_root(void) {
    inprof_run *first = begin("b.inprof");
    work_in_step(1);
    raise(SIGSTOP);
    inprof_profile_free(inprof_snapshot(0, NULL)); /* Its pass sees the stop. */
    work_in_step(2);
    inprof_run *second = begin("c.inprof");
    work_in_step(3);
    inprof_run_end(first, NULL, NULL);
    work_in_step(4);
    inprof_run_end(second, NULL, NULL);
    _exit(inprof_running());
}

static void a_childs_blocks_outlast_the_roots_sampling(void **state) {
    const char *output = *state;
    bool is_file = strchr(output, '.');
    inprof_run *root = begin(*output ? output : NULL);
    work_in_step(0);
    pid_t child = fork_alone();
    if (child == 0) {
        alarm(60);
        outlast_the_root();
    }
    waitpid(child, NULL, WUNTRACED);
    assert_has_steps(end(root), 0, 1);
    if (is_file) assert_has_steps(load_recording(output), 0, 1);
    kill(child, SIGCONT);
    await_success(child);
    assert_has_steps(load_recording("b.inprof"), 1, 3);
    assert_has_steps(load_recording("c.inprof"), 3, 4);
    if (is_file) assert_has_steps(load_recording(output), 0, 1);
    assert_int_equal(count_files("*"), *output ? 3 : 2);
}

static void a_block_that_asks_to_stand_by_can_only_be_a_slice(void **state) {
    inprof_error error;
    const inprof_option standby = {"standby", "true"};
    assert_null(inprof_run_begin(&standby, 1, NULL, &error));
    assert_int_equal(error.kind, INPROF_BAD_ARGUMENT);
    start_sampling(state, "rate=1000");
    inprof_run *run = inprof_run_begin(&standby, 1, NULL, &error);
    assert_non_null(run);
    work_in_step(0);
    assert_has_steps(end(run), 0, 0);
}

static void *begin_on_this_thread(void *output) {
    return begin(output);
}

static void a_child_has_only_the_blocks_of_the_thread_that_forked(void **state) {
    (void)state;
    pthread_t thread;
    void *others;
    pthread_create(&thread, NULL, begin_on_this_thread, "a.inprof");
    pthread_join(thread, &others);
    inprof_run *own = begin("b.inprof");
    pid_t child = fork_alone();
    if (child == 0) {
        inprof_run *new = begin("c.inprof");
        work_in_step(0);
        inprof_run_end(own, NULL, NULL);
        work_in_step(1);
        inprof_run_end(new, NULL, NULL);
        _exit(inprof_running() || access("b.inprof", F_OK) == 0);
    }
    await_success(child);
    assert_has_steps(load_recording("c.inprof"), 0, 1);
    assert_has_steps(end(others), 0, 1);
    work_in_step(2);
    assert_has_steps(end(own), 0, 2);
    assert_false(inprof_running());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(three_blocks_end_in_any_order),
        SAMPLING_TEST(a_directory_holds_the_periods_of_its_own_blocks),
        SAMPLING_TEST(an_output_in_the_environment_is_the_whole_samplings),
        SAMPLING_TEST(a_stop_writes_the_blocks_that_it_cuts_short),
        SAMPLING_TEST(an_exit_writes_them_too),
        SAMPLING_TEST(a_directory_has_no_child_of_a_later_block),
        SAMPLING_TEST_WITH(a_childs_blocks_outlast_the_roots_sampling, "a.inprof"),
        SAMPLING_TEST_WITH(a_childs_blocks_outlast_the_roots_sampling, "a/"),
        SAMPLING_TEST_WITH(a_childs_blocks_outlast_the_roots_sampling, ""),
        SAMPLING_TEST(a_block_that_asks_to_stand_by_can_only_be_a_slice),
        SAMPLING_TEST(a_child_has_only_the_blocks_of_the_thread_that_forked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
