#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/secrets.h"
#include "base/text.h"
#include "files/file.h"
#include "os/capture/system.h"
#include "os/signal.h"

static _Atomic dev_t stderr_device;
static _Atomic ino_t stderr_inode;
static atomic_bool is_debugging;

uint64_t inp_random(void) {
    uint64_t bits;
    if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits) return bits;
    bits = (inp_monotonic_time() ^ (uint64_t)inp_thread_id() << 40) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32;
}

void inp_process_command(size_t limit, inp_buffer *arguments) {
    inp_file_read("/proc/self/cmdline", limit, arguments);
}

void inp_process_executable(char *path, size_t capacity) {
    static const char mark[] = " (deleted)";
    memset(path, 0, capacity);
    if (readlink("/proc/self/exe", path, capacity - 1) > 0 &&
        inp_text_ends_with(inp_text_of(path), mark))
        *strrchr(path, ' ') = '\0';
}

enum { STATE = 3, THREADS = 20, START_TIME = 22, ARGUMENTS_START = 48, ARGUMENTS_END = 49 };

static uint64_t field_in(const inp_buffer *line, unsigned field) {
    const char *at = line->size ? strrchr(line->data, ')') : NULL;
    for (unsigned passed = STATE - 1; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return !at ? 0 : field == STATE ? (uint64_t)at[1] : strtoull(at, NULL, 10);
}

uint64_t inp_process_status(unsigned field) {
    inp_buffer line = {0};
    uint64_t value = inp_file_read("/proc/self/stat", 4096, &line) ? field_in(&line, field) : 0;
    inp_buffer_free(&line);
    return value;
}

static bool is_gone(pid_t pid) {
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

uint64_t inp_process_birth(pid_t pid) {
    char path[32];
    inp_buffer line = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    uint64_t birth = is_gone(pid) ? 0 : UINT64_MAX;
    if (inp_file_read(path, 4096, &line) && line.size) {
        bool is_zombie = field_in(&line, STATE) == 'Z' && field_in(&line, THREADS) <= 1;
        birth = is_zombie ? 0 : field_in(&line, START_TIME) + 1;
    }
    inp_buffer_free(&line);
    return birth;
}

/* Finds the memory that holds the command line. gVisor does not give its addresses, but there it
 * begins with the program's name. Both are 0 if it cannot be found. */
static void find_arguments(uintptr_t *start, uintptr_t *end) {
    *start = inp_process_status(ARGUMENTS_START);
    *end = inp_process_status(ARGUMENTS_END);
    if (*start) return;
    inp_buffer arguments = {0};
    inp_process_command(INT_MAX, &arguments);
    size_t same = 0;
    while (same < arguments.size && program_invocation_name[same] == arguments.data[same])
        same++;
    *start = same == arguments.size ? (uintptr_t)program_invocation_name : 0;
    *end = *start ? *start + same : 0;
    inp_buffer_free(&arguments);
}

void inp_process_mask_secrets(const char *flag) {
    uintptr_t start, end;
    find_arguments(&start, &end);
    bool is_value = false;
    for (char *word = (char *)start; start && word < (char *)end;) {
        size_t size = strnlen(word, end - (uintptr_t)word),
               skipped = is_value ? 0 : strlen(flag) + 1;
        bool is_flag = strncmp(word, flag, strlen(flag)) == 0;
        if (size == 2 && memcmp(word, "--", 2) == 0) break;
        if (is_value || (is_flag && size > skipped && word[skipped - 1] == '='))
            inp_secrets_mask(word + skipped, size - skipped);
        is_value = !is_value && is_flag && size == strlen(flag);
        word += size + 1;
    }
}

void inp_process_retitle(inprof_text title) {
    uintptr_t start, end;
    find_arguments(&start, &end);
    if (!start || end <= start) return;
    memset((char *)start, 0, end - start);
    memcpy((char *)start, title.data, title.size < end - start ? title.size : end - start - 1);
}

void inp_process_let_go_of_descriptors(bool keeps_stderr) {
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0) return;
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (*entry->d_name != '.' && fcntl(fd, F_GETFD) == 0 &&
            !(keeps_stderr && fd == STDERR_FILENO))
            dup2(nothing, fd);
    }
    if (listing) closedir(listing);
    close(nothing);
}

bool inp_process_has_ended(pid_t pid) {
    return is_gone(pid) || inp_process_birth(pid) == 0;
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
    const char *level = secure_getenv(INP_LOG_VARIABLE);
    is_debugging = level && strcmp(level, "debug") == 0;
}

static bool is_stderr(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_dev == stderr_device && file.st_ino == stderr_inode;
}

bool inp_process_has_other_stderr(pid_t pid) {
    char path[32];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/2", pid);
    if (stat(path, &file) == 0) return file.st_dev != stderr_device || file.st_ino != stderr_inode;
    /* One that is exiting has lost its working directory too. */
    bool is_closed = errno == ENOENT;
    snprintf(path, sizeof path, "/proc/%d/cwd", pid);
    return is_closed && stat(path, &file) == 0;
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

void inp_write_harmlessly(int fd, const char *line, size_t size) {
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

    if (is_stderr(STDERR_FILENO)) {
        inp_write_harmlessly(STDERR_FILENO, line, size);
        return;
    }
    int fd = borrow_stderr();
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
