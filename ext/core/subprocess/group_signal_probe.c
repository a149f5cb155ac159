#include "subprocess/group_signal_probe.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/capture/system.h"
#include "os/descriptors.h"
#include "os/process.h"

/* The probe waits this long for a signal, since a service manager signals the processes of a unit
 * one by one. */
enum { WAIT_MILLISECONDS = 10 };

/* The probe forgets a signal after this long. If its parent has not asked about the signal by then,
 * that was not sent to the whole group. */
#define RETENTION (2 * INP_SECOND)

typedef struct signal_count {
    uint64_t time;
    unsigned count;
} signal_count;

static void note_signals(int signals, signal_count *seen) {
    for (struct signalfd_siginfo got; read(signals, &got, sizeof got) == sizeof got;) {
        signal_count *own = &seen[got.ssi_signo % NSIG];
        uint64_t now = inp_monotonic_time();
        *own = (signal_count){now, now - own->time < RETENTION ? own->count + 1 : 1};
    }
}

static bool take_signal(signal_count *own) {
    if (own->count == 0 || inp_monotonic_time() - own->time >= RETENTION) return false;
    own->count--;
    return true;
}

static _Noreturn void answer_parent(int socket) {
    sigset_t all;
    sigfillset(&all);
    signal_count seen[NSIG] = {0};
    struct pollfd sources[] = {{signalfd(-1, &all, SFD_NONBLOCK), POLLIN, 0}, {socket, POLLIN, 0}};
    while (poll(sources, 2, -1) >= 0 || errno == EINTR) {
        note_signals(sources[0].fd, seen);
        int signal;
        if (!sources[1].revents) continue;
        if (recv(socket, &signal, sizeof signal, 0) != sizeof signal) break;
        bool saw = take_signal(&seen[signal]);
        if (!saw && poll(sources, 1, WAIT_MILLISECONDS) > 0) {
            note_signals(sources[0].fd, seen);
            saw = take_signal(&seen[signal]);
        }
        send(socket, &(int){saw ? signal : 0}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(0);
}

/* Puts the command in the probe's title, so that `pkill` or `pidof` finds the probe if it finds the
 * command, and only then. */
static void set_title(char *const *command) {
    inp_buffer title = {0};
    inp_buffer_printf(&title, "(signal probe)");
    for (; *command; command++)
        inp_buffer_printf(&title, " %s", *command);
    prctl(PR_SET_NAME, "signal probe");
    if (!title.failed) inp_process_retitle(inp_buffer_text(&title));
    inp_buffer_free(&title);
}

inp_group_signal_probe inp_group_signal_probe_begin(char *const *command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (inp_group_signal_probe){-1, -1};
    pid_t pid = fork();
    close(ends[pid != 0]);
    if (pid == 0) {
        set_title(command);
        inp_descriptors_silence_inheritable(false);
        answer_parent(ends[1]);
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    return (inp_group_signal_probe){pid, ends[0]};
}

bool inp_group_signal_probe_saw(const inp_group_signal_probe *probe, int signal) {
    int seen = 0;
    if (probe->pid <= 0 || send(probe->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0)
        return false;
    while (recv(probe->socket, &seen, sizeof seen, 0) < 0 && errno == EINTR)
        continue;
    return seen == signal;
}

void inp_group_signal_probe_end(inp_group_signal_probe *probe) {
    if (probe->socket >= 0) close(probe->socket);
    if (probe->pid > 0 && kill(probe->pid, SIGKILL) == 0)
        while (waitpid(probe->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    *probe = (inp_group_signal_probe){-1, -1};
}
