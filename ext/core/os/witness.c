#include "os/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A service manager signals the processes of a unit one by one. */
static const struct timespec patience = {.tv_nsec = 10000000};

static _Noreturn void testify(int socket) {
    prctl(PR_SET_NAME, "signal witness"); /* so that `pkill inprof` passes it by */
    for (int signal; recv(socket, &signal, sizeof signal, 0) == sizeof signal;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, signal);
        int seen = sigtimedwait(&one, NULL, &patience);
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

inp_witness inp_witness_begin(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (inp_witness){-1, -1};
    pid_t pid = fork();
    close(ends[pid != 0]);
    if (pid == 0) testify(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    return (inp_witness){pid, ends[0]};
}

bool inp_witness_saw(const inp_witness *witness, int signal) {
    int seen = 0;
    if (witness->pid <= 0 || send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0)
        return false;
    while (recv(witness->socket, &seen, sizeof seen, 0) < 0 && errno == EINTR)
        continue;
    return seen == signal;
}

void inp_witness_end(inp_witness *witness) {
    if (witness->socket >= 0) close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        while (waitpid(witness->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    *witness = (inp_witness){-1, -1};
}
