#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/process.h"

static _Atomic dev_t stderr_device;
static _Atomic ino_t stderr_inode;
static atomic_bool is_remembered, is_debugging;

void inp_remember_stderr(void) {
    struct stat file = {0};
    fstat(STDERR_FILENO, &file);
    stderr_device = file.st_dev;
    stderr_inode = file.st_ino;
    is_remembered = true;
    const char *level = inp_trusted_getenv(INP_LOG_VARIABLE);
    is_debugging = level && strcmp(level, "debug") == 0;
}

bool inp_log_goes_to(const struct stat *file) {
    return file->st_dev == stderr_device && file->st_ino == stderr_inode;
}

static bool is_stderr(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && inp_log_goes_to(&file);
}

void inp_write_harmlessly(int fd, const char *bytes, size_t size) {
    struct pollfd writable = {.fd = fd, .events = POLLOUT};
    if (poll(&writable, 1, 100) <= 0 || writable.revents != POLLOUT) return;
    sigset_t broken_pipe, previous;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
    if (write(fd, bytes, size) < 0 && errno == EPIPE) inp_consume_pending_signal(SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void inp_log(const char *format, ...) {
    char raw[2048], line[sizeof raw] = "inprof: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    size += inp_text_repair(inp_text_of(raw), line + size, sizeof line - size - 1, NULL);
    inp_text_mask_controls(line, size);
    line[size++] = '\n';

    /* A process that only reads profiles has had no start at which to note its stderr. */
    if (!is_remembered) inp_remember_stderr();
    if (is_stderr(STDERR_FILENO)) {
        inp_write_harmlessly(STDERR_FILENO, line, size);
        return;
    }
    int fd = inp_reopen_stderr();
    if (fd < 0) return;
    if (is_stderr(fd)) inp_write_harmlessly(fd, line, size);
    close(fd);
}

void inp_debug(const char *format, ...) {
    if (!is_debugging) return;
    int cause = errno;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    inp_log("[%d] %s", getpid(), message);
    errno = cause;
}
