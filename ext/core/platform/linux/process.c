#include "platform/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

bool inp_is_privileged(void) {
    return getauxval(AT_SECURE) != 0;
}

const char *inp_trusted_getenv(const char *name) {
    return secure_getenv(name);
}

bool inp_kernel_entropy(void *bytes, size_t size) {
    return getrandom(bytes, size, GRND_NONBLOCK) == (ssize_t)size;
}

int inp_reopen_stderr(void) {
    enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438 };
    int process = (int)syscall(PIDFD_OPEN, getpid(), 0);
    int fd = process < 0 ? -1 : (int)syscall(PIDFD_GETFD, process, STDERR_FILENO, 0);
    if (process >= 0) close(process);
    if (fd >= 0) return fd;
    return open("/proc/self/fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void inp_consume_pending_signal(int signal) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}
