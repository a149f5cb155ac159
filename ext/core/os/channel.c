#include "os/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/random.h"
#include "os/process.h"

/* The backlog is long, so that other users' connections cannot easily fill it faster than they are
 * refused. */
enum { LONGEST_SILENCE_MILLISECONDS = 50, BACKLOG = 1024 };

/* This process's socket has this number after the usual name, or none if it is 0. */
static _Atomic uint64_t own_suffix;

static socklen_t address_of(pid_t pid, uint64_t suffix, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char ending[24] = "";
    if (suffix) snprintf(ending, sizeof ending, "/%" PRIx64, suffix);
    int size = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                        "inprof/1/%" PRIu64 "/%d%s", inp_pid_namespace(), pid, ending);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)size);
}

static int give_up(int fd) {
    int cause = errno;
    if (fd >= 0) close(fd);
    errno = cause;
    return -1;
}

static bool take_name(int fd, uint64_t suffix) {
    struct sockaddr_un address;
    socklen_t size = address_of(getpid(), suffix, &address);
    own_suffix = suffix;
    return bind(fd, (struct sockaddr *)&address, size) == 0;
}

/* Any user can take the usual name first, but none can guess a random one. */
int inp_channel_listen(void) {
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool listens = fd >= 0 &&
                   (take_name(fd, 0) || (errno == EADDRINUSE && take_name(fd, inp_random()))) &&
                   listen(fd, BACKLOG) == 0;
    return listens ? fd : give_up(fd);
}

static struct ucred peer_of(int fd) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

/* A new caller on `listener`, unless that is -1, ends the wait. No room is given for descriptors,
 * so the kernel drops any that are sent along. */
static bool receive(int fd, int listener, char *text, size_t capacity, int timeout) {
    struct pollfd both[] = {{.fd = fd, .events = POLLIN}, {.fd = listener, .events = POLLIN}};
    errno = ETIMEDOUT;
    if (poll(both, 2, timeout) <= 0) return false;
    errno = ECONNRESET;
    memset(text, 0, capacity);
    return recv(fd, text, capacity, MSG_DONTWAIT) > 0 && text[capacity - 1] == '\0';
}

int inp_channel_accept(int listener, char request[INP_LONGEST_REQUEST]) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) {
        /* The pause keeps this loop from spinning. */
        if (errno != EINTR) poll(NULL, 0, LONGEST_SILENCE_MILLISECONDS);
        return -1;
    }
    uid_t caller = peer_of(fd).uid;
    if (caller != 0 && (caller != getuid() || caller != geteuid())) {
        inp_channel_answer(fd, INP_ANSWER_REFUSED "it belongs to another user: use sudo");
        return -1;
    }
    return receive(fd, listener, request, INP_LONGEST_REQUEST, LONGEST_SILENCE_MILLISECONDS)
               ? fd
               : give_up(fd);
}

void inp_channel_answer(int caller, const char *answer) {
    send(caller, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
    close(caller);
}

/* Whoever answers must be that process, since anyone could have taken the name. */
static int call(pid_t pid, uint64_t suffix) {
    struct sockaddr_un address;
    socklen_t size = address_of(pid, suffix, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0) return give_up(fd);
    errno = ECONNREFUSED;
    return peer_of(fd).pid == pid ? fd : give_up(fd);
}

/* The kernel lists the names of all sockets, with @ for their first byte. */
static int call_by_other_names(pid_t pid) {
    int cause = errno, fd = -1;
    struct sockaddr_un usual;
    address_of(pid, 0, &usual);
    char start[sizeof usual.sun_path + 4], line[512];
    snprintf(start, sizeof start, " @%s/", usual.sun_path + 1);
    FILE *sockets = fopen("/proc/net/unix", "re");
    while (fd < 0 && sockets && fgets(line, sizeof line, sockets)) {
        const char *name = strstr(line, start);
        if (name) fd = call(pid, strtoull(name + strlen(start), NULL, 16));
    }
    if (sockets) fclose(sockets);
    errno = cause;
    return fd;
}

/* It calls shutdown, since a child that is forked just now has a copy of the descriptor, and close
 * would then leave the connection open. */
void inp_channel_ring(void) {
    int fd = call(getpid(), own_suffix);
    if (fd >= 0) shutdown(fd, SHUT_RDWR);
    give_up(fd);
}

bool inp_channel_ask(pid_t pid, const char *request, char answer[INP_LONGEST_ANSWER], int timeout) {
    int fd = call(pid, 0);
    if (fd < 0) fd = call_by_other_names(pid);
    if (fd < 0) return false;
    bool is_answered = (send(fd, request, strlen(request), MSG_NOSIGNAL) >= 0 || errno == EPIPE) &&
                       receive(fd, -1, answer, INP_LONGEST_ANSWER, timeout);
    give_up(fd);
    return is_answered;
}
