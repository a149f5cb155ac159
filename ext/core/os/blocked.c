#include "os/blocked.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/thread.h"

/* Reads the start of a thread's file in /proc. It runs many times a second, so it allocates
 * nothing. */
static void read_start(pid_t thread, const char *name, char *text, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread ? thread : inp_thread_id(), name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[size > 0 ? size : 0] = '\0';
    if (fd >= 0) close(fd);
}

inp_activity inp_thread_activity(pid_t thread) {
    char text[64];
    read_start(thread, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    if (!name_end || !name_end[1] || strchr("RZX", name_end[2])) return INP_RUNNABLE;
    return name_end[2] == 'S' ? INP_ASLEEP : INP_HELD_UP;
}

uint64_t inp_thread_queued_time(pid_t thread) {
    char text[64];
    read_start(thread, "schedstat", text, sizeof text);
    const char *second = strchr(text, ' ');
    return second ? strtoull(second, NULL, 10) : 0;
}

/* While a thread waits on a condition, glibc links a clean-up record into its descriptor, and the
 * record leads to the mutex. The descriptor also holds the list of robust mutexes, whose address
 * the kernel gives out. /proc/self/task/N/syscall would be plainer, but it is closed to a process
 * that has changed its user, and names no mutex. */
enum { RECORD_ARGUMENT = 8, ARGUMENT_MUTEX = 16, FARTHEST_LINK = 256, FARTHEST_START = 1280 };

static intptr_t link_offset, start_offset; /* Both count from the robust list. */
static _Atomic uintptr_t record_routine;   /* tells such a record from others; 0 while unknown */

static uintptr_t follow(uintptr_t base, intptr_t offset) {
    uintptr_t word;
    return base && inp_read_own_memory(&word, base + (uintptr_t)offset, sizeof word) ? word : 0;
}

static uintptr_t robust_list_of(pid_t thread) {
    uintptr_t list = 0;
    size_t size;
    return syscall(SYS_get_robust_list, thread, &list, &size) == 0 ? list : 0;
}

static uintptr_t record_of(pid_t thread, intptr_t offset) {
    return follow(robust_list_of(thread), offset);
}

static uintptr_t mutex_in(uintptr_t record) {
    return follow(follow(record, RECORD_ARGUMENT), ARGUMENT_MUTEX);
}

uintptr_t inp_thread_condition_mutex(pid_t thread) {
    uintptr_t record = record_routine ? record_of(thread, link_offset) : 0;
    return record && follow(record, 0) == record_routine ? mutex_in(record) : 0;
}

bool inp_thread_began_in(pid_t thread, inprof_range code) {
    uintptr_t routine = start_offset ? follow(robust_list_of(thread), start_offset) : 0;
    return routine >= code.start && routine < code.end;
}

typedef struct trial {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    _Atomic pid_t thread;
    bool is_over;
} trial;

static void *wait_for_trial(void *argument) {
    trial *self = argument;
    pthread_mutex_lock(&self->mutex);
    self->thread = inp_thread_id();
    while (!self->is_over)
        pthread_cond_wait(&self->condition, &self->mutex);
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static bool has_fallen_asleep(void *argument) {
    const trial *self = argument;
    return self->thread && inp_thread_activity(self->thread) == INP_ASLEEP;
}

static void find_link(void) {
    trial self = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};
    pthread_t thread;
    if (!inp_thread_spawn(&thread, wait_for_trial, &self)) return;
    inp_wait_until(has_fallen_asleep, &self, INP_SECOND);
    for (intptr_t offset = -FARTHEST_LINK; offset <= FARTHEST_LINK; offset += sizeof(uintptr_t)) {
        uintptr_t record = record_of(self.thread, offset);
        if (mutex_in(record) != (uintptr_t)&self.mutex) continue;
        link_offset = offset;
        record_routine = follow(record, 0);
    }
    uintptr_t words[FARTHEST_START / sizeof(uintptr_t)];
    bool is_read = inp_read_own_memory(words, robust_list_of(self.thread), sizeof words);
    for (size_t i = 0; is_read && i < INP_LENGTH(words); i++)
        if (words[i] == (uintptr_t)wait_for_trial) start_offset = (intptr_t)(i * sizeof *words);
    pthread_mutex_lock(&self.mutex);
    self.is_over = true;
    pthread_cond_signal(&self.condition);
    pthread_mutex_unlock(&self.mutex);
    pthread_join(thread, NULL);
}

bool inp_condition_waits_can_be_seen(void) {
    static atomic_bool was_tried;
    if (!atomic_exchange(&was_tried, true)) find_link();
    return record_routine != 0;
}
