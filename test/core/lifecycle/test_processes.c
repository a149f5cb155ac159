/* Sampling through fork, exit and SIGKILL. Children cannot use cmocka, so they answer through their
 * exit status and a shared page. */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sampling.h"

static _Atomic uint64_t *childs_samples, *childrens_cpu;

/* Parked as the bindings do it, and because TSan cannot follow the fork of a threaded process. */
static pid_t spawn(bool (*run)(void)) {
    fflush(NULL);
    bool parked = park_drain();
    pid_t child = fork();
    if (parked) inprof_unpark();
    if (child != 0) return child;
    alarm(60);
    bool passed = run();
    inprof_before_exit(true);
    _exit(passed ? 0 : 1);
}

static int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static bool work(void) {
    if (!inprof_running()) return false;
    fake_work_sampled("child", 5);
    return true;
}

static bool work_weighed(void) {
    fake_settle();
    *childrens_cpu += fake_work_weighed("child", 0.06);
    return true;
}

static bool work_weighed_and_fork(void) {
    return work_weighed() && status_of(spawn(work_weighed)) == 0;
}

static bool work_and_fork(void) {
    return work() && status_of(spawn(work)) == 0;
}

static void each_process_records_its_own_samples_once(void **state) {
    start_sampling(state, "rate=1000 output=out/");
    *childrens_cpu = 0;
    fake_settle();
    uint64_t cpu = fake_work_weighed("parent", 0.06);
    assert_int_equal(status_of(spawn(work_weighed_and_fork)), 0);
    inprof_profile *profile = stop_sampling();
    assert_int_equal(figure(profile, "processes"), 3);
    assert_int_equal(count_files("out/*"), 3);
    assert_near(total_in(profile, "parent").cpu, cpu, 0.3);
    assert_near(total_in(profile, "child").cpu, *childrens_cpu, 0.3);
    FOR_EACH_SAMPLE(sample, profile) {
        if (has_leaf(sample, "parent")) assert_int_equal(sample->pid, getpid());
        if (has_leaf(sample, "child")) assert_int_not_equal(sample->pid, getpid());
    }
}

static bool work_unsampled(void) {
    uint64_t before = fake_samples();
    fake_work("child", 0.03);
    return !inprof_running() && fake_samples() == before;
}

static void children_can_be_left_out(void **state) {
    start_sampling(state, "subprocesses=false");
    assert_int_equal(status_of(spawn(work_unsampled)), 0);
    assert_int_equal(figure(stop_sampling(), "processes"), 1);
}

static bool work_until_stopped(void) {
    bool was_running = work();
    while (inprof_running()) {
        fake_work("child", 0.001);
        usleep(4000);
    }
    return was_running;
}

static void stop_reaches_children(void **state) {
    start_sampling(state, "rate=1000 output=tree.inprof");
    pid_t child = spawn(work_until_stopped);
    while (total_in(keep_profile(inprof_snapshot(0, NULL)), "child").count == 0)
        usleep(10000);
    assert_true(inprof_stop(NULL, NULL));
    assert_int_equal(status_of(child), 0);
    assert_true(total_in(load_recording("tree.inprof"), "child").count > 0);
    assert_int_equal(count_files("*"), 1);
}

static bool stay_parked_over_the_stop(void) {
    bool parked = park_drain();
    *childs_samples = 1;
    while (*childs_samples == 1)
        usleep(1000);
    fake_work_sampled("child", 5);
    return parked;
}

static bool start_and_stop_a_child(void) {
    if (!freopen("stderr", "w", stderr) || !try_start("rate=1000", NULL)) return false;
    pid_t child = spawn(stay_parked_over_the_stop);
    while (*childs_samples == 0)
        usleep(1000);
    inprof_stop(NULL, NULL);
    *childs_samples = 2;
    return status_of(child) == 0;
}

/* A parked child holds no descriptor, so it finds that the stop has removed its files. */
static void a_child_that_is_stopped_says_nothing(void **state) {
    (void)state;
    struct stat said;
    *childs_samples = 0;
    assert_int_equal(status_of(spawn(start_and_stop_a_child)), 0);
    assert_int_equal(stat("stderr", &said), 0);
    assert_int_equal(said.st_size, 0);
}

static bool take_over(void) {
    work();
    if (!try_start("rate=1000 output=own.inprof", NULL)) return false;
    fake_work_sampled("own", 5);
    return inprof_stop(NULL, NULL);
}

static void a_childs_start_takes_over(void **state) {
    start_sampling(state, "rate=1000");
    assert_int_equal(status_of(spawn(take_over)), 0);
    assert_true(inprof_running());
    inprof_profile *tree = stop_sampling(), *own = load_recording("own.inprof");
    assert_true(total_in(tree, "child").count > 0 && total_in(own, "own").count > 0);
    assert_int_equal(total_in(tree, "own").count + total_in(own, "child").count, 0);
}

/* Leaves some samples in the recording and some in the ring, and tells how many in all. */
static void work_and_count(void) {
    work();
    inprof_profile_free(inprof_snapshot(0, NULL));
    work();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    *childs_samples = figure(NULL, "samples");
}

static bool work_and_die(void) {
    work_and_count();
    return kill(getpid(), SIGKILL);
}

static uint64_t samples_of(const inprof_profile *profile, pid_t pid) {
    uint64_t count = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (sample->pid == pid && !has_leaf(sample, "(lost)")) count += sample->values[0].amount;
    }
    return count;
}

static void a_killed_child_is_salvaged_with_nothing_twice(void **state) {
    start_sampling(state, "rate=1000 output=out/");
    if (count_files("out/*.live") == 0) skip(); /* this file system cannot hold one */
    pid_t child = spawn(work_and_die);
    assert_int_equal(status_of(child), SIGKILL);
    assert_true(*childs_samples > 0);
    assert_int_equal(samples_of(keep_profile(inprof_snapshot(0, NULL)), child), *childs_samples);
    assert_int_equal(samples_of(stop_sampling(), child), *childs_samples);
    assert_int_equal(count_files("out/*.live"), 0);
}

static void a_killed_child_is_salvaged_before_it_is_reaped(void **state) {
    start_sampling(state, "rate=1000 output=out/");
    if (count_files("out/*.live") == 0) skip(); /* this file system cannot hold one */
    pid_t child = spawn(work_and_die);
    assert_int_equal(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_int_equal(samples_of(stop_sampling(), child), *childs_samples);
    assert_int_equal(count_files("out/*.live"), 0);
    assert_int_equal(status_of(child), SIGKILL);
}

static bool fork_into_a_namespace(void) {
    *childs_samples = unshare(CLONE_NEWPID) == 0;
    return *childs_samples == 0 || status_of(spawn(work_and_fork)) == 0;
}

/* From inside a pid namespace, every process outside it looks dead. */
static void a_child_in_a_namespace_salvages_no_living_process(void **state) {
    start_sampling(state, "output=out/");
    if (count_files("out/*.live") == 0) skip(); /* this file system cannot hold one */
    assert_int_equal(status_of(spawn(fork_into_a_namespace)), 0);
    if (*childs_samples == 0) skip(); /* it takes privilege */
    assert_int_equal(count_files("out/*.live"), 1);
}

static bool start_and_die(void) {
    return try_start("rate=1000 output=out/", NULL) && work_and_die();
}

static void sigkill_loses_nothing_with_a_live_file(void **state) {
    (void)state;
    assert_int_equal(status_of(spawn(start_and_die)), SIGKILL);
    if (count_files("out/*.live") == 0) skip(); /* this file system cannot hold one */
    assert_int_equal(figure(load_recording("out"), "samples"), *childs_samples);
}

static uint64_t samples_on_disk(void) {
    inprof_profile *profile = inprof_load(&(const char *){"out"}, 1, NULL);
    uint64_t count = profile ? figure(profile, "samples") : 0;
    inprof_profile_free(profile);
    return count;
}

static bool start_without_room_and_die(void) {
    limit_file_size(1 << 20);
    if (!try_start("rate=1000 output=out/", NULL)) return false;
    work_and_count();
    while (samples_on_disk() < *childs_samples)
        usleep(10000);
    return kill(getpid(), SIGKILL);
}

/* test_drain_delay.c shows how soon. */
static void without_one_samples_reach_the_disk_unasked(void **state) {
    (void)state;
    assert_int_equal(status_of(spawn(start_without_room_and_die)), SIGKILL);
    assert_int_equal(count_files("out/*.live"), 0);
    assert_int_equal(figure(load_recording("out"), "samples"), *childs_samples);
}

static bool start_and_exit(void) {
    if (try_start("rate=1000 output=a.inprof", NULL) && work()) exit(7);
    return false;
}

static void exit_completes_the_output(void **state) {
    (void)state;
    assert_int_equal(status_of(spawn(start_and_exit)), 7 << 8);
    assert_true(total_in(load_recording("a.inprof"), "child").count > 0);
    assert_int_equal(count_files("*"), 1);
}

int main(void) {
    childs_samples = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    childrens_cpu = childs_samples + 1;
    const struct CMUnitTest tests[] = {
        UNDER_EACH_TIMER(each_process_records_its_own_samples_once),
        SAMPLING_TEST(children_can_be_left_out),
        SAMPLING_TEST(stop_reaches_children),
        SAMPLING_TEST(a_child_that_is_stopped_says_nothing),
        UNDER_EACH_TIMER(a_childs_start_takes_over),
        SAMPLING_TEST(a_killed_child_is_salvaged_with_nothing_twice),
        SAMPLING_TEST(a_killed_child_is_salvaged_before_it_is_reaped),
        SAMPLING_TEST(a_child_in_a_namespace_salvages_no_living_process),
        SAMPLING_TEST(sigkill_loses_nothing_with_a_live_file),
        SAMPLING_TEST(without_one_samples_reach_the_disk_unasked),
        SAMPLING_TEST(exit_completes_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
