#include "subprocess/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "os/thread.h"

enum { MOST_OUTPUT = 16 * 1024, POLL_MILLISECONDS = 10 };

static _Noreturn void become_subprocess(int output, void (*job)(const void *),
                                        const void *argument) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* Ctrl-C does not reach its process group. */
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) dup2(nothing, STDIN_FILENO);
    job(argument);
    _exit(0);
}

bool inp_subprocess_start(inp_subprocess *subprocess, void (*job)(const void *),
                          const void *argument, inprof_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return inp_fail_errno(error, "cannot make a pipe");
    inprof_fork_intend(INPROF_FORK_TO_EXEC); /* This process may itself be profiled. */
    *subprocess = (inp_subprocess){.pid = fork(), .pipe = ends[0]};
    if (subprocess->pid == 0) become_subprocess(ends[1], job, argument);
    bool good = subprocess->pid > 0 || inp_fail_errno(error, "cannot start a process");
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    close(ends[1]);
    if (good)
        setpgid(subprocess->pid, subprocess->pid);
    else
        close(ends[0]);
    return good;
}

/* Reads what the subprocess has written. Returns false if nothing came. */
static bool collect(inp_subprocess *subprocess, int milliseconds) {
    char bytes[4096];
    if (poll(&(struct pollfd){.fd = subprocess->pipe, .events = POLLIN}, 1, milliseconds) <= 0)
        return false;
    ssize_t size = read(subprocess->pipe, bytes, sizeof bytes);
    if (size == 0) {
        close(subprocess->pipe);
        subprocess->pipe = -1;
    }
    if (size <= 0 || subprocess->output.size >= MOST_OUTPUT) return false;
    return inp_buffer_append(&subprocess->output, bytes, (size_t)size);
}

/* The subprocess is not reaped here, so that no other process can get its group's id. */
static bool has_ended(void *argument) {
    inp_subprocess *subprocess = argument;
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)subprocess->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0)
        return errno == ECHILD; /* The kernel has reaped it, since SIGCHLD is ignored. */
    if (end.si_pid && end.si_code != CLD_EXITED) subprocess->signal = end.si_status;
    return end.si_pid != 0;
}

void inp_subprocess_finish(inp_subprocess *subprocess, uint64_t deadline) {
    while (!has_ended(subprocess) && !(subprocess->is_late = inp_monotonic_time() >= deadline))
        collect(subprocess, POLL_MILLISECONDS);
    if (subprocess->is_late) {
        kill(-subprocess->pid, SIGKILL);
        /* A hung disk can delay its end. */
        inp_wait_until(has_ended, subprocess, 100 * INP_MILLISECOND);
    }
    waitpid(subprocess->pid, NULL, WNOHANG);
    while (collect(subprocess, 0)) {
    }
    if (subprocess->pipe >= 0) close(subprocess->pipe);
    inp_buffer_printf(&subprocess->output, "%s", "");
}
