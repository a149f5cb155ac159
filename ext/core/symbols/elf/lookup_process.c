#include "symbols/elf/lookup_process.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/descriptors.h"

/* These timeouts are in milliseconds. The first answer about a large library waits for all its
 * units to be indexed. */
enum { LONGEST_START = 5000, LONGEST_ANSWER = 60000, FOR_EVER = -1 };

enum { MOST_STARTS = 3, LARGEST_ANSWER = 16 << 20, LARGE_ALLOCATION = 16 << 10 };

static bool send_all(int socket, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        /* The child's user can send it SIGSTOP, so the wait has a limit. */
        if (poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, LONGEST_ANSWER) == 0)
            return false;
        ssize_t sent =
            send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EINTR && errno != EAGAIN) return false;
        if (sent > 0) done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *data, size_t size, int patience) {
    for (size_t done = 0; done < size;) {
        int ready = poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, patience);
        ssize_t got = ready > 0 ? recv(socket, (char *)data + done, size - done, 0) : ready;
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) done += (size_t)got;
    }
    return true;
}

/* A message is its size and then its bytes. */
static bool send_message(int socket, inprof_text message) {
    return send_all(socket, &message.size, sizeof message.size) &&
           send_all(socket, message.data, message.size);
}

static bool receive_message(int socket, inp_buffer *message, size_t largest, int patience) {
    size_t size;
    if (!receive_all(socket, &size, sizeof size, patience) || size > largest) return false;
    void *room = size ? inp_buffer_extend(message, size) : NULL;
    return size == 0 || (room && receive_all(socket, room, size, patience));
}

/* Changes user by raw system calls. The C library's would wait for the parent's other threads,
 * which it believes this child to have. */
static bool become(const inp_user *user) {
    gid_t group = user->groups[0];
    return syscall(SYS_setgroups, user->group_count, user->groups) == 0 &&
           syscall(SYS_setresgid, group, group, group) == 0 &&
           syscall(SYS_setresuid, user->id, user->id, user->id) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0;
}

static _Noreturn void serve(int socket, const inp_user *user) {
    if (dup2(socket, STDIN_FILENO) < 0) _exit(1);
    /* Whatever root has open would be the user's to read and write. */
    inp_descriptors_close_from(STDIN_FILENO + 1);
    inp_lookup lookup = {0};
    inp_buffer question = {0}, answer = {0};
    /* Another thread may have held the allocator's lock at the fork. Allocating here shows such a
     * deadlock before the child reports that it has started. */
    bool good = become(user) && inp_buffer_extend(&question, LARGE_ALLOCATION);
    while (good && send_message(STDIN_FILENO, inp_buffer_text(&answer))) {
        inp_buffer_clear(&question);
        inp_buffer_clear(&answer);
        good = receive_message(STDIN_FILENO, &question, SIZE_MAX, FOR_EVER) &&
               inp_lookup_answer(&lookup, inp_buffer_text(&question), &answer);
    }
    _exit(0);
}

/* fork() would run the host's handlers, and ours, which want a lock that the caller may hold. The
 * child keeps its signals blocked, so that none of the host's handlers runs in it. */
static pid_t fork_quietly(void) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pid_t pid = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (pid != 0) pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return pid;
}

/* The child sends an empty message once it is the user. */
static bool start_once(inp_lookup_process *process, const inp_user *user) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    pid_t pid = fork_quietly();
    if (pid == 0) serve(ends[1], user);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    *process = (inp_lookup_process){pid, ends[0]};
    if (receive_message(process->socket, &(inp_buffer){0}, 0, LONGEST_START)) return true;
    inp_lookup_process_end(process);
    return false;
}

bool inp_lookup_process_start(inp_lookup_process *process, const inp_user *user) {
    for (int i = 0; i < MOST_STARTS; i++)
        if (start_once(process, user)) return true;
    return false;
}

bool inp_lookup_process_ask(const inp_lookup_process *process, inprof_text question,
                            inp_buffer *answer) {
    return send_message(process->socket, question) &&
           receive_message(process->socket, answer, LARGEST_ANSWER, LONGEST_ANSWER);
}

void inp_lookup_process_end(inp_lookup_process *process) {
    if (!process->pid) return;
    close(process->socket);
    /* A root that may not signal the child must not wait for it, in case it is stuck. */
    int flags = __WALL | (kill(process->pid, SIGKILL) == 0 ? 0 : WNOHANG);
    while (waitpid(process->pid, NULL, flags) < 0 && errno == EINTR) {
    }
    *process = (inp_lookup_process){0};
}
