/* A seeded random mix of all the controller's events, from several threads, with forks and signals.
 * Each round is a new process, so its first start races too. A round fails if it hangs, crashes,
 * gets an error or a message that it has not earned, or leaves a timer, a thread or a descriptor.
 * TEST_EVENTS sets the number of events, and TEST_SEED the first round's seed. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/channel.h"
#include "os/thread.h"
#include "support/emulation.h"
#include "support/outsiders.h"
#include "support/sampling.h"
#include "support/seeded.h"

enum { THREADS = 3, EVENTS_IN_THREAD = 40, EVENTS_IN_CHILD = 4, MOST_RUNS = 3, DEEPEST_CHILD = 2 };

/* The sanitizers cannot follow the fork of a process that has other threads. Under TSan a thread
 * cannot have a descriptor table of its own either, as standing by needs. */
#if defined(__SANITIZE_THREAD__)
enum { FORKS_BESIDE_THREADS = false, STANDS_BY = false };
#elif defined(__SANITIZE_ADDRESS__)
enum { FORKS_BESIDE_THREADS = false, STANDS_BY = true };
#else
enum { FORKS_BESIDE_THREADS = true, STANDS_BY = true };
#endif

/* All the processes of the test share this. */
static struct totals { _Atomic uint64_t events, failures, profiles, children; } * totals;

/* This is one thread, which raises events. */
typedef struct actor {
    uint64_t seed;
    int depth; /* So many forks lie between the round's process and this one. */
    inprof_run *runs[MOST_RUNS];
    fake_attach attach;
} actor;

static int report; /* This is the real stderr. The round's own goes to a file. */
static _Atomic int actors_at_work;

/* The process has said that it is ending, and so only a further exit frees an attached session. */
static atomic_bool is_ending;

static void check(bool holds, const char *what, const char *detail) {
    if (holds) return;
    totals->failures++;
    dprintf(report, "process %d: %s: %s\n", getpid(), what, detail);
}

static void check_call(bool succeeded, const char *call, const inprof_error *error,
                       const char *excuse) {
    if (!succeeded) check(excuse && strstr(error->message, excuse), call, error->message);
}

static uint32_t draw(actor *self, uint32_t limit) {
    return seeded_below(&self->seed, limit);
}

#define PICK(self, list) (list)[draw(self, INP_LENGTH(list))]

static void take_profile(inprof_profile *profile) {
    if (profile) totals->profiles++;
    inprof_profile_free(profile);
}

/* ---- The events ---- */

static size_t choose_options(actor *self, inprof_option options[4]) {
    static const char *const timers[] = {"auto", "thread", "itimer"};
    static const char *const outputs[] = {NULL, "a.inprof", "b.pb.gz", "outer.inprof", "out/"};
    options[0] = (inprof_option){"timer", PICK(self, timers)};
    options[1] = (inprof_option){"mode", draw(self, 4) ? "cpu" : "wall"};
    options[2] = (inprof_option){"rate", "1000"};
    options[3] = (inprof_option){"output", PICK(self, outputs)};
    return options[3].value ? 4 : 3;
}

static void start(actor *self) {
    inprof_error error;
    inprof_option options[4];
    size_t count = choose_options(self, options);
    check_call(inprof_start(options, count, NULL, &error), "start", &error, "already started");
}

static void stand_by(actor *self) {
    (void)self;
    inprof_error error;
    check_call(!STANDS_BY || inprof_start(&(inprof_option){"standby", "true"}, 1, NULL, &error),
               "standby", &error, "already started");
}

static void stop(actor *self) {
    inprof_error error;
    inprof_profile *profile = NULL;
    check_call(inprof_stop(draw(self, 2) ? &profile : NULL, &error), "stop", &error, NULL);
    take_profile(profile);
}

static void end_run(inprof_run **run) {
    inprof_error error;
    inprof_profile *profile;
    inprof_run_will_stop(*run);
    check_call(inprof_run_end(*run, &profile, &error), "end of a run", &error, NULL);
    take_profile(profile);
    *run = NULL;
}

static void begin_or_end_run(actor *self) {
    inprof_error error;
    inprof_option options[4];
    size_t count = choose_options(self, options);
    inprof_run **run = &PICK(self, self->runs);
    if (*run)
        end_run(run);
    else
        check_call((*run = inprof_run_begin(options, count, NULL, &error)), "run", &error, NULL);
}

static void snapshot(actor *self) {
    (void)self;
    inprof_error error;
    inprof_profile *profile = inprof_snapshot(0, &error);
    check_call(profile, "snapshot", &error, "not running");
    take_profile(profile);
}

static void join(actor *self) {
    (void)self;
    inprof_error error;
    check_call(!inprof_should_join() || inprof_join(&error), "join", &error, NULL);
}

static void attach_or_detach(actor *self) {
    inprof_error error;
    inp_buffer request = {0};
    char answer[INP_LONGEST_ANSWER];
    if (self->attach.child_config.size) {
        fake_attach_end(&self->attach);
        inp_buffer_printf(&request, INP_REQUEST_TO_TIDY);
    } else if (!fake_attach_begin(&self->attach)) {
        check(false, "attach", strerror(errno));
    } else if (draw(self, 2)) {
        check_call(inprof_attach_session(self->attach.child_config.data, &error), "attach", &error,
                   "begun to sample by itself");
    } else {
        inp_buffer_printf(&request, INP_REQUEST_TO_HOST "%s", self->attach.child_config.data);
    }
    /* The process may not stand by, or may have parked its thread. */
    if (request.size && inp_channel_ask(getpid(), request.data, answer, 100))
        check(!strstr(answer, INP_ANSWER_REFUSED), "a call to the standby thread", answer);
    inp_buffer_free(&request);
}

static void ignore_stat(const inprof_stat *stat, void *context) {
    (void)stat, (void)context;
}

static void work(actor *self) {
    inprof_thread_announce();
    fake_work("work", 100e-6 * draw(self, 8));
    inprof_stats(ignore_stat, NULL);
}

static void park(actor *self) {
    (void)self;
    if (inprof_park()) inprof_unpark();
}

static void fail_to_exec(actor *self) {
    (void)self;
    inprof_before_exec();
    inprof_after_failed_exec();
}

/* These end the sampling or touch every file, and so are to be rare. */
static void disturb(actor *self) {
    uint32_t choice = draw(self, 7);
    if (choice >= 5) is_ending = true;
    switch (choice) {
    case 0:
        inprof_give_up("the test gives up");
        break;
    case 1:
        inprof_before_signal_change(SIGPROF);
        break;
    case 2:
        inprof_note_interrupt();
        break;
    case 3:
        inprof_before_user_change(65534);
        break;
    case 4:
        inprof_withdraw();
        break;
    case 5:
        inprof_before_teardown();
        break;
    default:
        inprof_before_exit(false);
    }
}

static void fork_child(actor *self);

static void raise_events(actor *self, int count) {
    // clang-format off
    static void (*const events[])(actor *) = {
        start, start, stand_by, stop, stop, stop, begin_or_end_run, begin_or_end_run,
        begin_or_end_run, begin_or_end_run, snapshot, join, attach_or_detach, attach_or_detach,
        work, work, park, fail_to_exec, disturb, fork_child};
    // clang-format on
    for (; count > 0; count--, totals->events++)
        PICK(self, events)(self);
}

/* ---- The end of a process ---- */

static void let_go(actor *self) {
    for (size_t i = 0; i < MOST_RUNS; i++)
        if (self->runs[i]) end_run(&self->runs[i]);
    fake_attach_end(&self->attach);
}

static bool has_no_own_thread(void *unused) {
    (void)unused;
    return count_own_threads() == 0;
}

static bool is_at_rest(void *unused) {
    inprof_stop(NULL, NULL); /* One ends the sampling, and the next the standing by. */
    if (is_ending) inprof_before_exit(false);
    return has_no_own_thread(unused) && !inprof_wants_threads() && count_sampling_resources() == 0;
}

static void check_for_leaks(size_t descriptors) {
    inp_wait_until(is_at_rest, NULL, 30 * INP_SECOND);
    check(!inprof_wants_threads(), "leak", "the process still samples or stands by");
    check(has_no_own_thread(NULL), "leak", "a thread is left");
    check(count_sampling_resources() == 0, "leak", "a timer or a live file is left");
    check(count_entries("/proc/self/fd") <= descriptors, "leak", "a descriptor is left");
}

static _Noreturn void end_process(actor *self, size_t descriptors) {
    uint32_t way = draw(self, 4);
    if (way == 0) {
        let_go(self);
        check_for_leaks(descriptors);
    } else if (way == 1) {
        inprof_before_exec();
        execlp("true", "true", NULL); /* A signal that is still on its way would kill it. */
        check(false, "exec", strerror(errno));
    } else {
        inprof_before_exit(way == 2);
    }
    _exit(0);
}

static void await_child(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    check(status == 0, "a child", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
}

/* TSan does not see a detached thread end. Taking the controller's lock after it tells TSan so. */
static bool is_alone(void) {
    if (!has_no_own_thread(NULL)) return false;
    inprof_stats(ignore_stat, NULL);
    return true;
}

static void fork_child(actor *self) {
    static const inprof_fork_intent intents[] = {INPROF_FORK_UNKNOWN, INPROF_FORK_TO_CONTINUE,
                                                 INPROF_FORK_TO_EXEC, INPROF_FORK_TO_SUCCEED};
    /* Only a child becomes a daemon, since its parent is then to end. */
    inprof_fork_intent intent = intents[draw(self, self->depth ? 4 : 3)];
    if (self->depth == DEEPEST_CHILD || (!FORKS_BESIDE_THREADS && actors_at_work > 0)) return;
    inprof_fork_intend(intent);
    bool is_parked = (!FORKS_BESIDE_THREADS || draw(self, 2)) && inprof_park();
    pid_t child = FORKS_BESIDE_THREADS || is_alone() ? fork() : -1;
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    if (is_parked) inprof_unpark();
    if (child == 0) {
        alarm(60);
        totals->children++;
        is_ending = false;
        self->depth++;
        self->seed += 12345;
        size_t descriptors = count_entries("/proc/self/fd");
        self->attach = (fake_attach){0}; /* It is the parent's to end. */
        raise_events(self, EVENTS_IN_CHILD);
        /* Nobody here can end an attach of the parent's, which would keep this child sampling. */
        inprof_start(NULL, 0, NULL, NULL);
        end_process(self, descriptors);
    }
    if (child > 0 && intent == INPROF_FORK_TO_SUCCEED) {
        inprof_before_exit(true);
        _exit(0);
    }
    if (child > 0 && draw(self, 2)) await_child(child);
}

/* ---- Rounds ---- */

static void *act(void *self) {
    raise_events(self, EVENTS_IN_THREAD);
    let_go(self);
    actors_at_work--;
    return NULL;
}

static void do_nothing(int signal) {
    (void)signal;
}

/* The signal makes each interruptible call fail with EINTR. */
static void act_under_signals(actor actors[THREADS]) {
    pthread_t threads[THREADS];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    actors_at_work = THREADS;
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, act, &actors[i]);
    for (size_t turn = 0; actors_at_work > 0; turn++, usleep(1000))
        pthread_kill(threads[turn % THREADS], SIGUSR1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static bool send_stderr_to(const char *path) {
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    return log >= 0 && dup2(log, STDERR_FILENO) >= 0 && close(log) == 0;
}

static _Noreturn void play_round(uint64_t seed) {
    alarm(100);
    char directory[32];
    snprintf(directory, sizeof directory, "%llu", (unsigned long long)seed);
    bool is_ready = mkdir(directory, 0777) == 0 && chdir(directory) == 0 && send_stderr_to("log") &&
                    (seed % 3 ? offer_tree("outer.inprof") : inherit_own_tree("outer.inprof"));
    check(is_ready, "setting up", strerror(errno));
    size_t descriptors = count_entries("/proc/self/fd");
    actor actors[THREADS] = {0};
    for (size_t i = 0; i < THREADS; i++)
        actors[i].seed = (seed * THREADS + i) * 0x9e3779b97f4a7c15;
    if (FORKS_BESIDE_THREADS || seed % 2) {
        act_under_signals(actors);
    } else {
        raise_events(&actors[0], THREADS * EVENTS_IN_THREAD);
        let_go(&actors[0]);
    }
    check_for_leaks(descriptors);
    _exit(0);
}

static bool is_expected(const char *line) {
    static const char *const expected[] = {
        "the test gives up", "set its own action for", "other processes are still sampling",
        "inprof: wrote ",    "it called start",        "asked for mode"};
    for (size_t i = 0; i < INP_LENGTH(expected); i++)
        if (strstr(line, expected[i])) return true;
    return false;
}

static void check_log(uint64_t seed) {
    char line[2048];
    snprintf(line, sizeof line, "%llu/log", (unsigned long long)seed);
    FILE *log = fopen(line, "re");
    assert_non_null(log);
    while (log && fgets(line, sizeof line, log))
        check(is_expected(line), "stderr", line);
    if (log) fclose(log);
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void any_mix_of_events_does_no_harm(void **state) {
    (void)state;
    skip_under_qemu();
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    report = dup(STDERR_FILENO);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* So the status of each orphan comes here. */
    uint64_t wanted = number_from("TEST_EVENTS", 500);
    for (uint64_t seed = number_from("TEST_SEED", 1); totals->events < wanted; seed++) {
        alarm(120);
        fflush(NULL);
        if (fork() == 0) play_round(seed);
        for (siginfo_t ended; waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0;)
            await_child(ended.si_pid);
        check_log(seed);
        if (totals->failures) fail_msg("the round with TEST_SEED=%llu", (unsigned long long)seed);
    }
    print_message("%llu events, %llu profiles, %llu children\n", (unsigned long long)totals->events,
                  (unsigned long long)totals->profiles, (unsigned long long)totals->children);
    assert_true(totals->profiles > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {SAMPLING_TEST(any_mix_of_events_does_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
