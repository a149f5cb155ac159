/* Samples the calling thread far more often than any rate allows, at instants of the clock's
 * choosing. Each pause begins when a sample ends, so the thread gets on however slow samples are.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "forced_sample.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { PAUSE_AFTER_SLEEP = 500000 };

typedef struct storm {
    timer_t timer;
    long longest_pause;
    long sleeps;
    volatile long samples;
    uint32_t random;
    volatile sig_atomic_t is_on;
} storm;

static _Thread_local storm own;

static bool has_slept(storm *self) {
    struct rusage usage = {0};
    if (syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0) abort(); /* unchecked by ASan */
    long before = self->sleeps;
    self->sleeps = usage.ru_nvcsw;
    return self->sleeps != before;
}

static void pause_for(storm *self, long longest) {
    self->random = self->random * 1664525 + 1013904223;
    long pause = longest - (long)(self->random >> 8) % (longest / 2);
    timer_settime(self->timer, 0, &(struct itimerspec){.it_value.tv_nsec = pause}, NULL);
}

/* Like a CPU timer, it leaves out a thread that waits, or that blocks inprof's signal. */
static void on_timer(int signal, siginfo_t *info, void *context) {
    (void)signal;
    storm *self = info->si_value.sival_ptr;
    if (!self->is_on) return;
    if (has_slept(self)) {
        pause_for(self, PAUSE_AFTER_SLEEP);
        return;
    }
    if (!sigismember(&((ucontext_t *)context)->uc_sigmask, SIGPROF)) {
        force_sample(context);
        self->samples++;
    }
    wait_for_drain();
    has_slept(self); /* That wait was not the program's. */
    pause_for(self, self->longest_pause);
}

/* The pauses last from half of that time to all of it. */
void begin_storm(long nanoseconds) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGRTMIN + 5,
                             .sigev_value.sival_ptr = &own};
    event.sigev_notify_thread_id = gettid();
    handle_like_sampler(event.sigev_signo, on_timer);
    if (timer_create(CLOCK_MONOTONIC, &event, &own.timer) != 0) abort();
    own.longest_pause = nanoseconds;
    own.is_on = 1;
    has_slept(&own);
    pause_for(&own, nanoseconds);
}

/* Where the calling thread's samples are counted. */
volatile long *storm_samples(void) {
    return &own.samples;
}

void end_storm(void) {
    own.is_on = 0;
    timer_delete(own.timer);
}
