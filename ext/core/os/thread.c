#include "os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/proc_stat.h"
#include "os/process.h"

bool inp_thread_list(inp_buffer *ids) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return false;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0) inp_buffer_append(ids, &id, sizeof id);
    }
    closedir(tasks);
    return !ids->failed;
}

bool inp_thread_exists(pid_t thread) {
    return syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

/* The first thread stays listed when it has ended. Its state is read first, so that a race can only
 * count too many. */
uint64_t inp_thread_count_living(void) {
    inp_proc_stat before, after;
    inp_proc_stat_read(0, &before);
    inp_proc_stat_read(0, &after);
    return after.threads - (after.threads > 0 && before.state == 'Z');
}

static bool read_task_file(pid_t thread, const char *name, inp_buffer *content) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
    return inp_file_read(path, 16384, content);
}

bool inp_thread_blocks(pid_t thread, int signal) {
    sigset_t mask;
    if (thread == inp_thread_id())
        return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, signal);
    static const char field[] = "\nSigBlk:";
    inp_buffer status = {0};
    const char *at = read_task_file(thread, "status", &status) ? strstr(status.data, field) : NULL;
    bool blocks = at && (strtoull(at + sizeof field - 1, NULL, 16) >> (signal - 1) & 1);
    inp_buffer_free(&status);
    return blocks;
}

/* Python's setproctitle names a thread after the start of the title, arguments included, and
 * threads hand their names on to those that they start. */
static void drop_arguments(char *name) {
    char *space = strchr(name, ' ');
    if (!space) return;
    inp_buffer title = {0};
    inp_process_command(strlen(name), &title);
    if (inp_text_is(inp_buffer_text(&title), name)) *space = '\0';
    inp_buffer_free(&title);
}

void inp_thread_system_name(pid_t thread, char *name, size_t capacity) {
    char own[16] = "";
    inp_buffer comm = {0};
    if (thread == inp_thread_id())
        prctl(PR_GET_NAME, own);
    else if (read_task_file(thread, "comm", &comm) && comm.size > 0)
        snprintf(own, sizeof own, "%.*s", (int)comm.size - 1, comm.data);
    drop_arguments(own);
    snprintf(name, capacity, "%s", own);
    inp_buffer_free(&comm);
}

inprof_range inp_thread_own_stack(void) {
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    /* Under `ulimit -s unlimited` the main thread's stack is said to reach down to the heap. The
     * kernel maps nothing else within this much of its end. */
    const size_t reserved = (size_t)128 << 20;
    uintptr_t end = (uintptr_t)start + size;
    if (size > reserved && inp_thread_id() == getpid()) size = reserved;
    return (inprof_range){end - size, end};
}

bool inp_thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* The default stack size follows `ulimit -s`, which may be tiny or huge. Thread-locals come out
     * of it. */
    pthread_attr_setstacksize(&attributes, (size_t)2 << 20);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    errno = failure;
    return failure == 0;
}

bool inp_thread_isolate_descriptors(void) {
#ifdef __SANITIZE_THREAD__
    return false; /* TSan tracks descriptors by number, as if there were one table. */
#else
    enum { CLOSE_RANGE = 436, UNSHARE = 2 };
    if (syscall(CLOSE_RANGE, 0, ~0U, UNSHARE) != 0) return false;
    /* What the C library writes to stderr from this thread must not land in the recording. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        open("/", O_PATH | O_CLOEXEC);
    return true;
#endif
}

void inp_thread_wake_punctually(void) {
    prctl(PR_SET_TIMERSLACK, 1UL);
}

struct timespec inp_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / INP_SECOND), (long)(time % INP_SECOND)};
}

void inp_wait_on(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout) {
    struct timespec span = inp_timespec(timeout);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &span, NULL, 0);
}

bool inp_wait_until(bool (*done)(void *), void *argument, uint64_t timeout) {
    uint64_t start = inp_monotonic_time();
    while (!done(argument)) {
        uint64_t waited = inp_monotonic_time() - start;
        if (waited > timeout) return false;
        _Atomic uint32_t never = 0;
        inp_wait_on(&never, 0, INP_MICROSECOND + waited / 8);
    }
    return true;
}
