/* Starting, stopping and slicing, and the faults that sampling has to live with. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

#include "support/sampling.h"

static atomic_bool is_over;

static void *stay_busy(void *unused) {
    (void)unused;
    while (!is_over) {
        inprof_thread_announce();
        fake_tag("busy", "yes");
        fake_work("busy", 50e-6);
    }
    fake_tag(NULL, NULL);
    return NULL;
}

static size_t count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, "perf_event") || strstr(line, ".live");
    if (maps) fclose(maps);
    return count;
}

static void starts_and_stops_beside_busy_threads(void **state) {
    start_sampling(state, "");
    stop_sampling();
    size_t descriptors = count_files("/proc/self/fd/*");
    pthread_t threads[2];
    is_over = false;
    for (size_t i = 0; i < INP_LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, stay_busy, NULL);
    for (int cycle = 0; cycle < 100; cycle++) {
        start_sampling(state, "rate=10000");
        fake_work("main", 100e-6 * (cycle % 8));
        assert_int_equal(figure(stop_sampling(), "names"), 0);
    }
    is_over = true;
    for (size_t i = 0; i < INP_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count_files("*"), 0);
    assert_int_equal(count_files("/proc/self/fd/*"), descriptors);
    assert_int_equal(count_mappings(), 0);
}

static void calls_out_of_turn_are_told_so(void **state) {
    inprof_error error;
    inprof_profile *profile;
    assert_true(inprof_stop(&profile, &error));
    assert_null(profile);
    assert_null(inprof_snapshot(0, &error));
    assert_int_equal(error.kind, INPROF_BAD_STATE);
    assert_false(try_start("output=missing/a.inprof", &error));
    assert_non_null(strstr(error.message, "missing/a.inprof"));
    assert_false(try_start("timer=itimer signal=SIGURG", &error));
    assert_int_equal(count_files("*"), 0);

    start_sampling(state, "");
    assert_false(try_start("", &error));
    assert_int_equal(error.kind, INPROF_BAD_STATE);
    assert_true(inprof_running());
}

static void do_nothing(int signal) {
    (void)signal;
}

static void the_hosts_signal_is_left_to_it(void **state) {
    inprof_error error;
    signal(SIGUSR1, do_nothing);
    assert_false(try_start("signal=SIGUSR1", &error));
    assert_non_null(strstr(error.message, "SIGUSR1 already has a handler"));

    start_sampling(state, "signal=SIGUSR2 rate=1000");
    fake_work_sampled("before", 3);
    inprof_before_signal_change(SIGUSR2);
    signal(SIGUSR2, SIG_DFL);
    assert_false(inprof_running());
    fake_work("after", 0.02);
    assert_true(total_in(stop_sampling(), "before").count > 0);
}

static void snapshots_and_runs_give_slices(void **state) {
    start_sampling(state, "rate=1000");
    fake_work_sampled("before", 3);
    inprof_profile *early = keep_profile(inprof_snapshot(0, NULL)), *slice;
    inprof_run *run = inprof_run_begin(&(inprof_option){"output", "slice.inprof"}, 1, NULL, NULL);
    fake_work_sampled("inside", 3);
    assert_true(inprof_run_end(run, &slice, NULL));
    keep_profile(slice);
    assert_true(inprof_running());
    fake_work_sampled("after", 3);
    inprof_profile *whole = stop_sampling();

    uint64_t before = total_in(whole, "before").count, inside = total_in(whole, "inside").count;
    assert_true(before > 0 && inside > 0 && total_in(whole, "after").count > 0);
    assert_int_equal(total_in(early, "before").count, before);
    assert_int_equal(total_in(slice, "before").count, 0);
    assert_int_equal(total_in(slice, "inside").count, inside);
    assert_int_equal(total_in(load_recording("slice.inprof"), "inside").count, inside);
}

static void a_run_stops_what_it_started(void **state) {
    (void)state;
    inprof_profile *profile;
    inprof_run *run = inprof_run_begin(NULL, 0, NULL, NULL);
    fake_work_sampled("inside", 3);
    assert_true(inprof_run_end(run, &profile, NULL));
    assert_false(inprof_running());
    assert_true(total_in(keep_profile(profile), "inside").count > 0);
}

static void max_size_drops_the_oldest_and_counts_it(void **state) {
    start_sampling(state, "rate=1000 max_size=64KiB output=out/");
    fake_work_sampled("oldest", 3);
    for (int turn = 0; figure(NULL, "max_size") <= 40; turn++) {
        char name[INPROF_MAX_NAME_SIZE];
        snprintf(name, sizeof name, "%01000d", turn);
        fake_work_sampled(name, 1);
        if (turn % 8 == 0) keep_profile(inprof_snapshot(0, NULL));
    }
    fake_work_sampled("newest", 3);
    inprof_profile *profile = stop_sampling();
    assert_true(figure(profile, "max_size") > 0);
    assert_int_equal(figure(profile, "max_size"), figure(NULL, "max_size"));
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
    assert_int_equal(total_in(profile, "oldest").count, 0);
    assert_true(total_in(profile, "newest").count > 0);
    assert_in_range(count_files("out/*"), 2, 8);
}

static void assert_loss_is_shown(const inprof_profile *profile, const char *cause, uint64_t cpu) {
    assert_true(figure(profile, cause) > 0);
    assert_int_equal(figure(profile, cause), figure(NULL, cause));
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
    assert_true(total_in(profile, "(lost)").cpu > 0);
    assert_near(total_in(profile, NULL).cpu, cpu, 0.25);
}

static void a_disk_that_fills_for_a_while(void **state) {
    start_sampling(state, "rate=1000");
    limit_file_size(1);
    uint64_t cpu = fake_work_weighed("unwritten", 0.1);
    inprof_profile_free(inprof_snapshot(0, NULL));
    limit_file_size(RLIM_INFINITY);
    cpu += fake_work_weighed("written", 0.1);
    inprof_profile *profile = stop_sampling();
    assert_loss_is_shown(profile, "disk", cpu);
    assert_int_equal(total_in(profile, "unwritten").count, 0);
    assert_true(total_in(profile, "written").count > 0);
}

static void a_disk_that_stays_full(void **state) {
    start_sampling(state, "rate=1000 output=out/");
    if (count_files("out/*.live") == 0) skip(); /* this file system cannot hold one */
    limit_file_size(1);
    uint64_t cpu = fake_work_weighed("unwritten", 0.2);
    inprof_stop(NULL, NULL);
    limit_file_size(RLIM_INFINITY);
    assert_loss_is_shown(load_recording("out"), "disk", cpu);
}

static void a_full_ring(void **state) {
    static fake_function function = {.name = "deep"};
    start_sampling(state, "rate=250 max_depth=2048");
    assert_true(park_drain());
    for (int i = 0; i < 2000; i++)
        fake_call(&function, 1);
    uint64_t cpu = fake_burn_weighed(0.2);
    while (figure(NULL, "ring") == 0)
        cpu += fake_burn_weighed(0);
    fake_return(2000);
    inprof_unpark();
    assert_loss_is_shown(stop_sampling(), "ring", cpu);
}

static void block_all_signals(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void *work_with_signals_blocked(void *unused) {
    inprof_thread_announce();
    block_all_signals();
    fake_work("deaf", 0.2);
    (void)unused;
    return NULL;
}

static _Atomic uint64_t heard;

static void *begin_with_signals_blocked(void *unused) {
    block_all_signals();
    inprof_thread_announce();
    fake_settle();
    heard = fake_work_weighed("heard", 0.08);
    (void)unused;
    return NULL;
}

static void a_blocked_signal(void **state) {
    start_sampling(state, "rate=1000");
    run_threads(1, work_with_signals_blocked);
    assert_loss_is_shown(stop_sampling(), "signal", 200000000);
}

static void announcing_lifts_a_block_of_all_signals(void **state) {
    start_sampling(state, "rate=1000");
    run_threads(1, begin_with_signals_blocked);
    assert_near(total_in(stop_sampling(), "heard").cpu, heard, 0.25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_EACH_TIMER(starts_and_stops_beside_busy_threads),
        SAMPLING_TEST(calls_out_of_turn_are_told_so),
        SAMPLING_TEST(the_hosts_signal_is_left_to_it),
        UNDER_EACH_TIMER(snapshots_and_runs_give_slices),
        SAMPLING_TEST(a_run_stops_what_it_started),
        SAMPLING_TEST(max_size_drops_the_oldest_and_counts_it),
        SAMPLING_TEST(a_disk_that_fills_for_a_while),
        SAMPLING_TEST(a_disk_that_stays_full),
        SAMPLING_TEST(a_full_ring),
        SAMPLING_TEST(a_blocked_signal),
        SAMPLING_TEST(announcing_lifts_a_block_of_all_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
