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

/* A service manager signals the processes of a unit one by one. */
enum { PATIENCE_MILLISECONDS = 10 };

/* A signal that nobody asks about was not sent to the whole group. */
#define MEMORY (2 * INP_SECOND)

typedef struct sighting {
    uint64_t time;
    unsigned count;
} sighting;

static void note_signals(int signals, sighting *seen) {
    for (struct signalfd_siginfo got; read(signals, &got, sizeof got) == sizeof got;) {
        sighting *own = &seen[got.ssi_signo % NSIG];
        uint64_t now = inp_monotonic_time();
        *own = (sighting){now, now - own->time < MEMORY ? own->count + 1 : 1};
    }
}

static bool take_sighting(sighting *own) {
    if (own->count == 0 || inp_monotonic_time() - own->time >= MEMORY) return false;
    own->count--;
    return true;
}

static _Noreturn void testify(int socket) {
    sigset_t all;
    sigfillset(&all);
    sighting seen[NSIG] = {0};
    struct pollfd sources[] = {{signalfd(-1, &all, SFD_NONBLOCK), POLLIN, 0}, {socket, POLLIN, 0}};
    while (poll(sources, 2, -1) >= 0 || errno == EINTR) {
        note_signals(sources[0].fd, seen);
        int signal;
        if (!sources[1].revents) continue;
        if (recv(socket, &signal, sizeof signal, 0) != sizeof signal) break;
        bool saw = take_sighting(&seen[signal]);
        if (!saw && poll(sources, 1, PATIENCE_MILLISECONDS) > 0) {
            note_signals(sources[0].fd, seen);
            saw = take_sighting(&seen[signal]);
        }
        send(socket, &(int){saw ? signal : 0}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(0);
}

/* A `pkill` or `pidof` should find it if it finds the command, and only then. */
static void pass_for(char *const *command) {
    inp_buffer title = {0};
    inp_buffer_printf(&title, "(witness)");
    for (; *command; command++)
        inp_buffer_printf(&title, " %s", *command);
    prctl(PR_SET_NAME, "signal witness");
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
        pass_for(command);
        inp_descriptors_silence_inheritable(false);
        testify(ends[1]);
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    return (inp_group_signal_probe){pid, ends[0]};
}

bool inp_group_signal_probe_saw(const inp_group_signal_probe *group_signal_probe, int signal) {
    int seen = 0;
    if (group_signal_probe->pid <= 0 ||
        send(group_signal_probe->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0)
        return false;
    while (recv(group_signal_probe->socket, &seen, sizeof seen, 0) < 0 && errno == EINTR)
        continue;
    return seen == signal;
}

void inp_group_signal_probe_end(inp_group_signal_probe *group_signal_probe) {
    if (group_signal_probe->socket >= 0) close(group_signal_probe->socket);
    if (group_signal_probe->pid > 0 && kill(group_signal_probe->pid, SIGKILL) == 0)
        while (waitpid(group_signal_probe->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    *group_signal_probe = (inp_group_signal_probe){-1, -1};
}
