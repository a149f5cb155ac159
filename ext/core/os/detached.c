#include "os/detached.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/identity.h"
#include "os/mapping.h"
#include "os/thread.h"
#include "platform/process.h"

enum { STACK_SIZE = 128 << 10 };

typedef struct launch {
    const char *program;
    posix_spawn_file_actions_t actions;
    char **environment;
    bool stays;
    _Atomic int *outcome; /* This is in shared memory: an errno, 0, or -1 until it is known. */
} launch;

static bool has_ended_within(pid_t helper, uint64_t timeout) {
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    struct timespec wait = inp_timespec(timeout);
    sigtimedwait(&news, NULL, &wait);
    return waitpid(helper, NULL, WNOHANG) != 0;
}

/* Waits for the helper to end. Whenever the helper drops privileges, as it does when the host does,
 * this process drops them too. */
static void outlast(pid_t helper) {
    for (inp_identity own, wanted;
         inp_identity_read(0, &own) && (own.capabilities || inp_identity_can_change(&own));) {
        if (has_ended_within(helper, INP_SECOND / 4)) return;
        if (!inp_identity_read(helper, &wanted)) continue;
        wanted.capabilities &= own.capabilities;
        if (!inp_identity_equals(&wanted, &own)) inp_identity_take(&wanted, true);
    }
    waitpid(helper, NULL, 0);
}

static int go_between(void *argument) {
    launch *self = argument;
    pid_t pid;
    char *const arguments[] = {(char *)self->program, NULL};
    int outcome =
        posix_spawn(&pid, self->program, &self->actions, NULL, arguments, self->environment);
    if (!self->stays) return outcome;
    inp_descriptors_close_from(0);
    prctl(PR_SET_NAME, "inprof-parent");
    *self->outcome = outcome;
    if (outcome == 0) outlast(pid);
    return outcome;
}

static bool has_outcome(void *self) {
    return *((launch *)self)->outcome >= 0;
}

/* Remembers a go-between that has stayed, and reaps the previous one if that has ended. */
static void keep_for_later(pid_t pid) {
    static pid_t host, last;
    if (host == getpid()) waitpid(last, NULL, __WCLONE | WNOHANG);
    host = getpid();
    last = pid;
}

/* The go-between ends without a signal, which also hides it from an ordinary wait. It borrows the
 * host's memory and leaves at once, unless the host would then adopt the helper. One that stays
 * gets a copy instead, since it may outlast the host's privileges. Gives an errno, or 0. */
static int spawn_through_go_between(launch *self) {
    char *stack = inp_map_for_children(STACK_SIZE);
    if (!stack) return ENOMEM;
    int is_reaper = 0, status = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_reaper);
    self->stays = is_reaper || getpid() == 1;
    self->outcome = (_Atomic int *)(void *)stack;
    *self->outcome = -1;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pid_t pid =
        clone(go_between, stack + STACK_SIZE, self->stays ? 0 : CLONE_VM | CLONE_VFORK, self);
    if (pid < 0 && errno == EINVAL) { /* An emulator may refuse a child without SIGCHLD. */
        self->stays = false;
        pid = clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, self);
    }
    int cause = pid < 0 ? errno : 0;
    if (pid > 0 && self->stays && inp_wait_until(has_outcome, self, 10 * INP_SECOND)) {
        cause = *self->outcome;
        keep_for_later(pid);
    } else if (pid > 0) {
        if (self->stays) kill(pid, SIGKILL);
        waitpid(pid, &status, __WALL);
        cause = WIFEXITED(status) ? WEXITSTATUS(status) : ETIMEDOUT;
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    inp_unmap(stack, STACK_SIZE);
    return cause;
}

/* A frozen program puts its own libraries first, and keeps what the path was under another name.
 * The environment of a set-uid or set-gid program is the choice of whoever ran it. */
static bool list_environment(inp_buffer *list, inp_buffer *library_path) {
    static const char *const left_out[] = {"LD_PRELOAD=", "INPROF_", "_INPROF_"};
    const char *original = secure_getenv("LD_LIBRARY_PATH_ORIG");
    bool is_frozen = secure_getenv("_PYI_ARCHIVE_FILE") != NULL;
    for (char **variable = inp_is_privileged() ? NULL : environ; variable && *variable;
         variable++) {
        inprof_text text = inp_text_of(*variable);
        bool stays = !(is_frozen && inp_text_starts_with(text, "LD_LIBRARY_PATH="));
        for (size_t i = 0; i < INP_LENGTH(left_out); i++)
            stays &= !inp_text_starts_with(text, left_out[i]);
        if (stays) inp_buffer_append(list, (const void *)variable, sizeof *variable);
    }
    if (is_frozen && original && inp_buffer_printf(library_path, "LD_LIBRARY_PATH=%s", original))
        inp_buffer_append(list, (const void *)&library_path->data, sizeof(char *));
    return inp_buffer_append(list, (const void *)&(char *){NULL}, sizeof(char *));
}

int inp_detached_start(const char *program, inprof_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        inp_fail_errno(error, "cannot run %s", program);
        return -1;
    }
    const struct timeval patience = {.tv_sec = 10};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    inp_buffer environment = {0}, library_path = {0};
    launch self = {.program = program};
    int cause = posix_spawn_file_actions_init(&self.actions);
    if (!cause) {
        cause = list_environment(&environment, &library_path)
                    ? posix_spawn_file_actions_adddup2(&self.actions, ends[1], STDIN_FILENO)
                    : ENOMEM;
        self.environment = INP_ITEMS(environment, char *);
        if (!cause) cause = spawn_through_go_between(&self);
        posix_spawn_file_actions_destroy(&self.actions);
    }
    inp_buffer_free(&environment);
    inp_buffer_free(&library_path);
    close(ends[1]);
    if (!cause) return ends[0];
    close(ends[0]);
    errno = cause;
    inp_fail_errno(error, "cannot run %s", program);
    return -1;
}

void inp_detached_settle(void) {
    const int ignored[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < INP_LENGTH(ignored); i++)
        signal(ignored[i], SIG_IGN);
    setsid();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    bool has_stderr = fcntl(STDERR_FILENO, F_GETFD) >= 0;
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDOUT_FILENO);
    if (!has_stderr) dup2(nothing, STDERR_FILENO);
    inp_descriptors_close_from(STDERR_FILENO + 1);
}

void inp_detached_let_go_of_stderr(void) {
    struct stat file;
    if (fstat(STDERR_FILENO, &file) == 0 && !S_ISREG(file.st_mode))
        dup2(STDOUT_FILENO, STDERR_FILENO);
}
