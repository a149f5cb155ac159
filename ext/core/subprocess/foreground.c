#include "subprocess/foreground.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "os/capture/signal_pipe.h"
#include "os/capture/system.h"
#include "os/descriptors.h"
#include "os/signal.h"
#include "os/thread.h"

/* The signals of job control keep their usual effect, and reach the command through its group. */
static bool is_caught(int signal) {
    const int caught[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2,
                          SIGALRM, SIGTERM, SIGCHLD, SIGWINCH, SIGPWR};
    for (size_t i = 0; i < INP_LENGTH(caught); i++)
        if (signal == caught[i]) return true;
    return signal >= SIGRTMIN;
}

static void catch_signals(inp_foreground *child) {
    const struct sigaction action = {.sa_sigaction = inp_pipe_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (int signal = 1; signal < NSIG; signal++)
        if (is_caught(signal)) sigaction(signal, &action, &child->actions_before[signal]);
}

static _Noreturn void become_command(const inp_foreground *child, char *const *arguments,
                                     const sigset_t *mask, int report) {
    for (int signal = 1; signal < NSIG; signal++) {
        bool was_ignored = child->actions_before[signal].sa_handler == SIG_IGN;
        if (is_caught(signal))
            sigaction(signal, &(struct sigaction){.sa_handler = was_ignored ? SIG_IGN : SIG_DFL},
                      NULL);
    }
    inp_signal_restore(mask);
    execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

/* Starts the command. Returns 0, or the errno of the failure. */
static int fork_and_exec(inp_foreground *child, char *const *arguments, const sigset_t *mask) {
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) return errno;
    child->pid = fork();
    if (child->pid == 0) become_command(child, arguments, mask, report[1]);
    int cause = child->pid < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &cause, sizeof cause) > 0) waitpid(child->pid, NULL, 0);
    close(report[0]);
    return cause;
}

bool inp_foreground_start(inp_foreground *child, char *const *arguments, inprof_error *error) {
    *child = (inp_foreground){.group_signal_probe = {-1, -1}, .signals = -1};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return inp_fail_errno(error, "cannot run %s", arguments[0]);
    child->signals = ends[0];
    inp_signal_pipe = ends[1];

    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    catch_signals(child);
    child->group_signal_probe = inp_group_signal_probe_begin(arguments);
    int cause = fork_and_exec(child, arguments, &mask);
    if (cause == 0) inp_descriptors_silence_inheritable(true);
    /* The command may unblock signals that were blocked when this process began. */
    for (int signal = 1; signal < NSIG; signal++)
        if (is_caught(signal)) sigdelset(&mask, signal);
    inp_signal_restore(&mask);
    errno = cause;
    return cause == 0 || inp_fail_errno(error, "cannot run %s", arguments[0]);
}

static void pass_signals_on(inp_foreground *child) {
    for (inp_caught caught; read(child->signals, &caught, sizeof caught) == sizeof caught;) {
        if (caught.signal == SIGCHLD) continue;
        child->was_interrupted |=
            caught.signal == SIGINT || caught.signal == SIGTERM || caught.signal == SIGQUIT;
        bool has_it = inp_group_signal_probe_saw(&child->group_signal_probe, caught.signal) &&
                      getpgid(child->pid) == getpgrp();
        if (!has_it && caught.sender != child->pid) kill(child->pid, caught.signal);
    }
}

static bool has_changed(const inp_foreground *child, int options, siginfo_t *change) {
    *change = (siginfo_t){0};
    return waitid(P_PID, (id_t)child->pid, change, options | WNOHANG) == 0 && change->si_pid != 0;
}

/* A program that reads Ctrl-Z itself suspends only itself, and its shell waits for us. */
static void imitate_suspension(const inp_foreground *child) {
    enum { GRACE_MILLISECONDS = 20 }; /* for a SIGCONT to the group, which may reach us first */
    siginfo_t change;
    if (!has_changed(child, WSTOPPED, &change) || change.si_status != SIGTSTP) return;
    poll(NULL, 0, GRACE_MILLISECONDS);
    if (has_changed(child, WCONTINUED | WEXITED | WNOWAIT, &change)) return;
    raise(SIGTSTP);
    poll(NULL, 0, GRACE_MILLISECONDS);
    if (!has_changed(child, WCONTINUED | WSTOPPED | WEXITED | WNOWAIT, &change))
        kill(child->pid, SIGCONT);
}

static uint64_t nanoseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * INP_SECOND + (uint64_t)time.tv_usec * INP_MICROSECOND;
}

bool inp_foreground_wait(inp_foreground *child, uint64_t timeout) {
    struct rusage usage = {0};
    for (uint64_t end = inp_monotonic_time() + timeout;;) {
        if (wait4(child->pid, &child->status, WNOHANG, &usage) != 0) break;
        uint64_t now = inp_monotonic_time();
        if (now >= end) return false;
        struct timespec left = inp_timespec(end - now);
        ppoll(&(struct pollfd){.fd = child->signals, .events = POLLIN}, 1, &left, NULL);
        pass_signals_on(child);
        imitate_suspension(child);
    }
    child->was_interrupted |= WIFSIGNALED(child->status);
    child->cpu = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
    return true;
}

void inp_foreground_release(inp_foreground *child) {
    if (child->signals < 0) return;
    inp_group_signal_probe_end(&child->group_signal_probe);
    for (int signal = 1; signal < NSIG; signal++)
        if (is_caught(signal)) sigaction(signal, &child->actions_before[signal], NULL);
    close(atomic_exchange(&inp_signal_pipe, -1));
    close(child->signals);
    child->signals = -1;
}

int inp_foreground_imitate_end(const inp_foreground *child) {
    if (!WIFSIGNALED(child->status)) return WEXITSTATUS(child->status);
    int signal = WTERMSIG(child->status);
    prctl(PR_SET_DUMPABLE, 0); /* Our core file would replace the command's. */
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    inp_signal_unblock(signal);
    raise(signal);
    return 128 + signal;
}
