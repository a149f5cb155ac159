/* What other programs do to the files of a process that is recording. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/thread.h"
#include "session/session.h"
#include "support/emulation.h"
#include "support/sampling.h"

/* A test whose state is a line for the shell. */
#define AFTER(test, command)                                                                       \
    { #test ": " command, test, sampling_set_up, sampling_tear_down, command }

static bool succeeds(const char *command) {
    return system(command) == 0; // NOLINT(cert-env33-c)
}

static void run(const char *command) {
    assert_true(succeeds(command));
}

static void start(const char *options) {
    start_sampling(&(void *){NULL}, options);
}

static void flush(void) {
    inp_session_flush(current_session(), UINT64_MAX);
}

/* Gives how many samples were taken in it. None is taken after the count. */
static uint64_t work(const char *name) {
    static fake_function function;
    function = (fake_function){.name = name};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    fake_call(&function, 1);
    uint64_t samples = fake_samples();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    while (fake_samples() < samples + 5) {
    }
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    samples = fake_samples() - samples;
    fake_return(1);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return samples;
}

static void assert_agrees_with_stats(const inprof_profile *profile) {
    assert_int_equal(figure(profile, "removed"), figure(NULL, "removed"));
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
}

static void recording_goes_on(void **state) {
    start("rate=1000 output=out/");
    uint64_t before = work("before");
    flush();
    assert_true(park_drain());
    uint64_t in_hand = work("in hand");
    run(*state);
    uint64_t after = work("after");
    inprof_unpark();
    inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, "before").count, 0);
    assert_int_equal(total_in(profile, "in hand").count, in_hand);
    assert_int_equal(total_in(profile, "after").count, after);
    assert_true(figure(profile, "removed") >= before);
    assert_agrees_with_stats(profile);
}

static void what_is_planted_is_left_alone(void **state) {
    run("mkdir out; echo mine >victim");
    start("rate=1000 output=out/");
    work("before");
    flush();
    assert_true(park_drain());
    run(*state);
    inprof_unpark();
    uint64_t after = work("after");
    assert_true(inprof_stop(NULL, NULL));
    run("test $(cat victim) = mine && find out -type p -delete -o -type l -delete");
    run("find out -samefile victim -delete");
    assert_int_equal(total_in(load_recording("out"), "after").count, after);
}

static off_t size_of(const char *pattern) {
    glob_t found;
    struct stat file;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(stat(found.gl_pathv[0], &file), 0);
    globfree(&found);
    return file.st_size;
}

static void a_cut_costs_only_what_follows_it(void **state) {
    (void)state;
    start("rate=1000 output=out/");
    uint64_t kept = work("kept");
    flush();
    assert_true(park_drain());
    char command[64];
    snprintf(command, sizeof command, "truncate -s%d out/*.inprof",
             (int)size_of("out/*.inprof") + 7);
    inprof_unpark();
    work("cut");
    flush();
    run(command);
    inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, "kept").count, kept);
    assert_int_equal(total_in(profile, "cut").count, 0);
    assert_agrees_with_stats(profile);
}

static void a_moved_file_that_is_read_too_is_no_loss(void **state) {
    start("rate=1000 output=out/");
    uint64_t before = work("before");
    flush();
    assert_true(park_drain());
    uint64_t in_hand = work("in hand");
    run(*state);
    inprof_unpark();
    uint64_t after = work("after");
    assert_true(inprof_stop(NULL, NULL));
    inprof_profile *apart = keep_profile(inprof_load((const char *const[]){"old", "out"}, 2, NULL));
    run("mv out/*.inprof old");
    const inprof_profile *const wholes[] = {apart, load_recording("old")};
    for (size_t i = 0; i < INP_LENGTH(wholes); i++) {
        assert_int_equal(total_in(wholes[i], "before").count, before);
        assert_int_equal(total_in(wholes[i], "in hand").count, in_hand);
        assert_int_equal(total_in(wholes[i], "after").count, after);
        assert_int_equal(figure(wholes[i], "removed"), 0);
    }
}

static void an_export_keeps_the_count(void **state) {
    (void)state;
    start("rate=1000 output=out/");
    uint64_t before = work("before");
    flush();
    run("mv out/*.inprof moved.inprof");
    assert_true(inprof_profile_save(stop_sampling(), "saved.inprof", NULL));
    assert_true(figure(NULL, "removed") >= before);
    assert_agrees_with_stats(load_recording("saved.inprof"));
    const char *const both[] = {"saved.inprof", "moved.inprof"};
    assert_int_equal(figure(keep_profile(inprof_load(both, 2, NULL)), "removed"), 0);
}

static bool has_counted_a_removal(void *unused) {
    (void)unused;
    return figure(NULL, "removed") > 0;
}

static void an_idle_process_counts_an_older_segment(void **state) {
    (void)state;
    start("rate=1000 output=out/");
    uint64_t oldest = work("oldest");
    flush();
    assert_true(park_drain());
    run("cp out/*.inprof copy && mv copy out/*.inprof");
    inprof_unpark();
    flush();
    assert_int_equal(count_files("out/*.inprof"), 2);
    assert_int_equal(figure(NULL, "removed"), 0);
    run("rm out/*.0.inprof");
    inp_wait_until(has_counted_a_removal, NULL, UINT64_MAX);
    assert_true(figure(NULL, "removed") >= oldest);
    assert_agrees_with_stats(stop_sampling());
}

static void a_later_slice_has_lost_nothing(void **state) {
    (void)state;
    start("rate=1000 output=out/");
    work("before");
    flush();
    run("rm out/*.inprof");
    flush();
    inprof_run *slice = inprof_run_begin(NULL, 0, NULL, NULL);
    uint64_t inside = work("inside");
    inprof_profile *profile;
    assert_true(inprof_run_end(slice, &profile, NULL));
    assert_int_equal(total_in(keep_profile(profile), "inside").count, inside);
    assert_int_equal(figure(profile, "removed"), 0);
}

static void samples_wait_until_a_segment_can_be_made(void **state) {
    (void)state;
    start("rate=1000 output=out/");
    assert_true(park_drain());
    run("rm -r out && touch out");
    inprof_unpark();
    uint64_t meanwhile = work("meanwhile");
    flush();
    run("rm out && mkdir -p out");
    inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, "meanwhile").count, meanwhile);
    assert_agrees_with_stats(profile);
}

static void a_lower_bound_holds_at_once(void **state) {
    (void)state;
    static char name[INPROF_MAX_NAME_SIZE];
    start("rate=1000 output=out/");
    snprintf(name, sizeof name, "%01000d", 0);
    uint64_t taken = work(name);
    flush();
    assert_true(park_drain());
    current_session()->recording.segments.max_size = 1000;
    inprof_unpark();
    flush();
    assert_true(figure(NULL, "max_size") >= taken);
    inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, name).count, 0);
    assert_int_equal(figure(profile, "max_size"), figure(NULL, "max_size"));
}

#ifndef __SANITIZE_THREAD__ /* the drain thread holds no descriptor there */
static void a_chroot_is_no_removal(void **state) {
    (void)state;
    if (geteuid() != 0) skip();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        if (!try_start("rate=1000 output=out/", NULL)) _exit(1);
        work("before");
        flush();
        if (chroot(".") != 0 || chdir("/") != 0) _exit(1);
        work("after");
        flush();
        _exit(figure(NULL, "removed") != 0);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(total_in(load_recording("out"), "after").count >= 5);
}
#endif

/* The live file. */

static atomic_bool is_to_spin;

static void *spin_with_sigbus_blocked(void *unused) {
    inprof_thread_announce();
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &bus, NULL);
    for (int turn = 0; is_to_spin; turn++) {
        char value[16];
        snprintf(value, sizeof value, "%d", turn);
        fake_tag("turn", value);
        fake_work("spin", 0.001);
    }
    fake_tag(NULL, NULL);
    return unused;
}

/* False while there is none, as one is being replaced. */
static bool truncate_live_file(void *size) {
    glob_t found;
    if (glob("out/*.live", 0, NULL, &found) != 0) return false;
    bool done =
        chmod(found.gl_pathv[0], 0644) == 0 && truncate(found.gl_pathv[0], *(off_t *)size) == 0;
    globfree(&found);
    return done;
}

static void truncating_the_live_file_loses_nothing(void **state) {
    skip_under_qemu();
    start_sampling(state, "rate=1000 output=out/");
    pthread_t threads[10];
    is_to_spin = true;
    for (size_t i = 0; i < INP_LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, spin_with_sigbus_blocked, NULL);
    off_t sizes[] = {0, 100, 5000, 2 << 20, 0};
    for (size_t i = 0; i < INP_LENGTH(sizes); i++) {
        inp_wait_until(truncate_live_file, &sizes[i], UINT64_MAX);
        for (uint64_t samples = figure(NULL, "samples"); figure(NULL, "samples") < samples + 5;)
            usleep(1000);
        flush();
    }
    is_to_spin = false;
    for (size_t i = 0; i < INP_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    inprof_profile *profile = stop_sampling();
    assert_int_equal(figure(profile, "removed") + figure(profile, "names"), 0);
    assert_int_equal(count_files("out/*.live*"), 0);
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
}

static void a_kill_after_that_keeps_every_sample(void **state) {
    skip_under_qemu();
    uint64_t *taken = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGBUS, SIG_DFL);
        if (!try_start("rate=1000 output=out/", NULL) || !park_drain()) _exit(1);
        taken[0] = work("before");
        if (!succeeds("chmod u+w out/*.live") || !succeeds(*state)) _exit(1);
        taken[1] = work("without");
        inprof_unpark();
        flush();
        park_drain();
        taken[2] = work("after");
        raise(SIGKILL);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, SIGKILL);
    assert_int_equal(count_files("out/*.live"), 1);
    const char *const paths[] = {"out", "old"};
    inprof_profile *profile =
        keep_profile(inprof_load(paths, count_files("old/*.live") ? 2 : 1, NULL));
    assert_int_equal(total_in(profile, "before").count, taken[0]);
    assert_int_equal(total_in(profile, "without").count, taken[1]);
    assert_int_equal(total_in(profile, "after").count, taken[2]);
    munmap(taken, 4096);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        AFTER(recording_goes_on, "rm out/*.inprof"),
        AFTER(recording_goes_on, "truncate -s0 out/*.inprof"),
        AFTER(recording_goes_on, "truncate -s30 out/*.inprof"),
        AFTER(recording_goes_on, "f=$(echo out/*.inprof); mv $f $f.1; touch $f"),
        AFTER(recording_goes_on, "gzip out/*.inprof"),
        AFTER(recording_goes_on, "rm -f out/*"),
        AFTER(what_is_planted_is_left_alone,
              "f=$(echo out/*.inprof); rm $f; mkfifo $f ${f%.0.inprof}.1.inprof"),
        AFTER(what_is_planted_is_left_alone,
              "f=$(echo out/*.inprof); ln -sf ../victim $f; ln -s ../victim ${f%.0.*}.1.inprof"),
        AFTER(what_is_planted_is_left_alone, "ln -f victim out/*.inprof"),
        SAMPLING_TEST(a_cut_costs_only_what_follows_it),
        AFTER(a_moved_file_that_is_read_too_is_no_loss, "mkdir old; mv out/*.inprof old"),
        AFTER(a_moved_file_that_is_read_too_is_no_loss, "mkdir old; mv out/* old"),
        AFTER(a_moved_file_that_is_read_too_is_no_loss, "cp -r out old; rm -f out/*"),
        SAMPLING_TEST(an_export_keeps_the_count),
        SAMPLING_TEST(an_idle_process_counts_an_older_segment),
        SAMPLING_TEST(a_later_slice_has_lost_nothing),
        SAMPLING_TEST(samples_wait_until_a_segment_can_be_made),
        SAMPLING_TEST(a_lower_bound_holds_at_once),
#ifndef __SANITIZE_THREAD__
        SAMPLING_TEST(a_chroot_is_no_removal),
#endif
        SAMPLING_TEST(truncating_the_live_file_loses_nothing),
        AFTER(a_kill_after_that_keeps_every_sample, "truncate -s0 out/*.live"),
        AFTER(a_kill_after_that_keeps_every_sample, "rm -f out/*.live"),
        AFTER(a_kill_after_that_keeps_every_sample, "mkdir old; mv out/*.live old"),
        AFTER(a_kill_after_that_keeps_every_sample,
              "f=$(echo out/*.live); s=$(stat -c%s $f); : >$f; truncate -s$s $f"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
