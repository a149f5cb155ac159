#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "os/capture/system.h"
#include "os/file.h"
#include "os/signal.h"

static _Atomic dev_t stderr_device;
static _Atomic ino_t stderr_inode;

uint64_t inp_random(void) {
    uint64_t bits;
    if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits) return bits;
    bits = (inp_monotonic_time() ^ (uint64_t)inp_thread_id() << 40) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32;
}

void inp_process_command(inp_buffer *arguments) {
    inp_file_read("/proc/self/cmdline", 2048, arguments);
}

bool inp_process_is_gone(pid_t pid) {
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

bool inp_process_has_children(void) {
    siginfo_t unused;
    return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

uint64_t inp_pid_namespace(void) {
    struct stat file;
    return stat("/proc/self/ns/pid", &file) == 0 ? file.st_ino : 0;
}

void inp_remember_stderr(void) {
    struct stat file = {0};
    fstat(STDERR_FILENO, &file);
    stderr_device = file.st_dev;
    stderr_inode = file.st_ino;
}

static bool is_stderr(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_dev == stderr_device && file.st_ino == stderr_inode;
}

/* For a thread with a descriptor table of its own. */
static int borrow_stderr(void) {
    enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438 };
    int process = (int)syscall(PIDFD_OPEN, getpid(), 0);
    int fd = process < 0 ? -1 : (int)syscall(PIDFD_GETFD, process, STDERR_FILENO, 0);
    if (process >= 0) close(process);
    if (fd >= 0) return fd;
    return open("/proc/self/fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* A full pipe must not hold the host up, nor a closed one kill it. */
static void write_harmlessly(int fd, const char *line, size_t size) {
    struct pollfd writable = {.fd = fd, .events = POLLOUT};
    if (poll(&writable, 1, 100) <= 0 || writable.revents != POLLOUT) return;
    sigset_t previous, broken;
    inp_signal_block(SIGPIPE, &previous);
    if (write(fd, line, size) < 0 && errno == EPIPE) {
        sigemptyset(&broken);
        sigaddset(&broken, SIGPIPE);
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    }
    inp_signal_restore(&previous);
}

void inp_say(const char *format, ...) {
    char raw[2048], line[sizeof raw] = "inprof: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    size += inp_text_repair(inp_text_of(raw), line + size, sizeof line - size - 1, NULL);
    inp_text_mask_controls(line, size);
    line[size++] = '\n';

    if (is_stderr(STDERR_FILENO)) {
        write_harmlessly(STDERR_FILENO, line, size);
        return;
    }
    int fd = borrow_stderr();
    if (fd < 0) return;
    if (is_stderr(fd)) write_harmlessly(fd, line, size);
    close(fd);
}
