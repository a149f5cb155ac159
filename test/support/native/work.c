/* Work of known kinds, done without the GIL. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long thread_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Reading the clock is a system call, so a long burn does it seldom. */
void burn_in_user_code(long microseconds) {
    int turns = microseconds < 100000 ? 20000 : 500000;
    for (long end = thread_microseconds() + microseconds; thread_microseconds() < end;)
        for (volatile int i = 0; i < turns; i++)
            continue;
}

void burn_in_kernel(long microseconds) {
    char bytes[16384];
    int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    for (long end = thread_microseconds() + microseconds; thread_microseconds() < end;)
        if (read(fd, bytes, sizeof bytes) < 0) abort();
    close(fd);
}

typedef struct job {
    long microseconds;
    int blocks_signals;
    long taken;
} job;

static void *run_job(void *argument) {
    job *self = argument;
    sigset_t all;
    sigfillset(&all);
    if (self->blocks_signals) pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "native-worker");
    burn_in_user_code(self->microseconds);
    self->taken = thread_microseconds();
    return NULL;
}

/* Returns the microseconds of CPU time that the thread took. */
long burn_on_native_thread(long microseconds, int blocks_signals) {
    job work = {microseconds, blocks_signals, 0};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_job, &work) != 0) abort();
    pthread_join(thread, NULL);
    return work.taken;
}

static void *run_job_later(void *argument) {
    usleep(500000);
    return run_job(argument);
}

/* The thread has its creator's name for half a second. */
void burn_on_late_native_thread(long microseconds) {
    job work = {.microseconds = microseconds};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_job_later, &work) != 0) abort();
    pthread_join(thread, NULL);
}
