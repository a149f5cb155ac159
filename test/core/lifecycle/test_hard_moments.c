/* Events that come at a bad moment: while the disk stalls, while another thread is in the middle of
 * a call, or just after the root process has stopped. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "controller/controller.h"
#include "os/thread.h"
#include "support/outsiders.h"
#include "support/sampling.h"

static atomic_bool is_stalling, has_stalled;
static inp_pace (*real_pass)(void *context);

static bool is_clear(void *flag) {
    return !*(atomic_bool *)flag;
}

static inp_pace pass_on_a_stalled_disk(void *context) {
    has_stalled = true;
    inp_wait_until(is_clear, &is_stalling, UINT64_MAX);
    return real_pass(context);
}

/* Holds up each pass from now on, until `is_stalling` is cleared. */
static void stall_disk(void) {
    assert_true(park_drain());
    inp_drain_work *work = &current_session()->drain.work;
    real_pass = work->pass;
    work->pass = pass_on_a_stalled_disk;
    has_stalled = false;
    is_stalling = true;
    inprof_unpark();
}

static void stay_inside(const inp_control_state *state, void *unused) {
    (void)state, (void)unused;
    has_stalled = true;
    inp_wait_until(is_clear, &is_stalling, UINT64_MAX);
}

static void *hold_the_lock(void *unused) {
    inp_controller_inspect(stay_inside, NULL);
    return unused;
}

/* This test comes first, so that nothing has ever been started. */
static void a_fork_during_the_first_call_leaves_the_child_free(void **state) {
    (void)state;
    pthread_t thread;
    is_stalling = true;
    pthread_create(&thread, NULL, hold_the_lock, NULL);
    while (!has_stalled)
        sched_yield();
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!inprof_stop(NULL, NULL));
    }
    is_stalling = false;
    pthread_join(thread, NULL);
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void an_end_that_times_out_leaves_no_timer_and_no_second_session(void **state) {
    fake_attach first = {0}, second = {0};
    inprof_error error;
    assert_true(fake_attach_begin(&first) && fake_attach_begin(&second));
    assert_true(inprof_attach_session(first.child_config.data, &error));
    size_t with_timer = count_sampling_resources();
    stall_disk();
    fake_attach_end(&first);
    assert_false(inprof_attach_session(second.child_config.data, &error));
    assert_non_null(strstr(error.message, "still waiting to write"));
    assert_int_equal(inp_controller_status(), INP_FINISHING);
    assert_true(count_sampling_resources() < with_timer);

    is_stalling = false;
    start_sampling(state, "");
    fake_work_sampled("after", 1);
    assert_true(total_in(stop_sampling(), "after").count > 0);
    assert_int_equal(count_sampling_resources(), 0);
    fake_attach_end(&second);
}

static void *take_snapshot(void *unused) {
    inprof_profile_free(inprof_snapshot(0, NULL));
    return unused;
}

static bool snapshot_waits_for_disk(void *unused) {
    (void)unused;
    return has_stalled &&
           inp_controller_try(&(inp_request){.event = INP_EVENT_DETACH}) == INP_SKIPPED;
}

/* This is what follows a fork in the parent. */
static void an_unpark_does_not_wait_for_another_threads_call(void **state) {
    start_sampling(state, "");
    stall_disk();
    assert_true(inprof_park());
    pthread_t thread;
    pthread_create(&thread, NULL, take_snapshot, NULL);
    inp_wait_until(snapshot_waits_for_disk, NULL, UINT64_MAX);
    inprof_unpark();
    is_stalling = false;
    pthread_join(thread, NULL);
    /* The other thread has made the unpark, so a further pair ends with a thread that runs. */
    assert_true(park_drain());
    inprof_unpark();
    assert_true(inp_parkable_is_running(&current_session()->drain.thread));
}

static void a_restart_with_impossible_options_leaves_the_sampling_on(void **state) {
    (void)state;
    assert_true(inherit_own_tree("a.inprof"));
    fake_work_sampled("before", 1);
    assert_false(try_start("output=a.inprof timer=itimer signal=SIGURG", NULL));
    assert_true(inprof_running());
    assert_true(total_in(stop_sampling(), "before").count > 0);
}

static void a_restart_that_fails_later_completes_the_output(void **state) {
    (void)state;
    assert_true(inherit_own_tree("a.inprof"));
    fake_work_sampled("before", 1);
    struct rlimit usual;
    getrlimit(RLIMIT_SIGPENDING, &usual);
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, usual.rlim_max}); /* No timer can be made. */
    bool has_started = try_start("output=a.inprof timer=thread", NULL);
    setrlimit(RLIMIT_SIGPENDING, &usual);
    assert_false(has_started);
    inprof_stop(NULL, NULL);
    assert_int_equal(count_files("*"), 1);
    assert_true(total_in(load_recording("a.inprof"), "before").count > 0);
}

static bool a_worker_gets_no_error(inprof_run *run) {
    inprof_profile *snapshot = inprof_snapshot(0, NULL), *slice, *rest;
    /* A block that begins after the stop starts sampling of its own. */
    bool is_good = snapshot && inprof_run_end(run, &slice, NULL) &&
                   (run = inprof_run_begin(NULL, 0, NULL, NULL));
    if (is_good) fake_work_sampled("own", 1);
    return is_good && inprof_run_end(run, &slice, NULL) && total_in(slice, "own").count > 0 &&
           inprof_stop(&rest, NULL);
}

static void a_worker_raises_nothing_after_its_master_has_stopped(void **state) {
    start_sampling(state, "rate=1000");
    assert_true(park_drain());
    pid_t child = fork();
    inprof_unpark();
    if (child == 0) {
        inprof_run *run = inprof_run_begin(NULL, 0, NULL, NULL);
        raise(SIGSTOP);
        _exit(!a_worker_gets_no_error(run));
    }
    int status;
    waitpid(child, &status, WUNTRACED);
    stop_sampling();
    kill(child, SIGCONT);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void *read_time_zone(void *unused) {
    tzset();
    return unused;
}

/* The time zone's file is a pipe, so a thread keeps the C library's lock while it waits to read. */
static bool sample_while_the_time_zone_is_locked(void) {
    char zone[PATH_MAX];
    pthread_t thread;
    return mkfifo("zone", 0600) == 0 && realpath("zone", zone) && setenv("TZ", zone, 1) == 0 &&
           pthread_create(&thread, NULL, read_time_zone, NULL) == 0 &&
           pthread_detach(thread) == 0 && open("zone", O_WRONLY) >= 0 &&
           inprof_start(NULL, 0, NULL, NULL) && inprof_stop(NULL, NULL);
}

/* A child has that lock held for good if another thread had it at the fork. */
static void starting_needs_no_lock_on_the_time_zone(void **state) {
    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(!sample_while_the_time_zone_is_locked());
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(a_fork_during_the_first_call_leaves_the_child_free),
        SAMPLING_TEST(starting_needs_no_lock_on_the_time_zone),
        SAMPLING_TEST(an_end_that_times_out_leaves_no_timer_and_no_second_session),
        SAMPLING_TEST(an_unpark_does_not_wait_for_another_threads_call),
        SAMPLING_TEST(a_restart_with_impossible_options_leaves_the_sampling_on),
        SAMPLING_TEST(a_restart_that_fails_later_completes_the_output),
        SAMPLING_TEST_WITH(a_worker_raises_nothing_after_its_master_has_stopped, "output=a.inprof"),
        SAMPLING_TEST_WITH(a_worker_raises_nothing_after_its_master_has_stopped, "output=out/"),
        SAMPLING_TEST(a_worker_raises_nothing_after_its_master_has_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
