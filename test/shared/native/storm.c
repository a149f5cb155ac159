/* Interrupts the calling thread far more often than any rate allows, at instants of the clock's
 * choosing. Needs timer=thread, under which every such signal becomes a sample. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { TIMER_SIGNAL_VALUE = 0x696e7072 };

static timer_t storm;

void begin_storm(long nanoseconds) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGPROF,
                             .sigev_value.sival_int = TIMER_SIGNAL_VALUE};
    event.sigev_notify_thread_id = gettid();
    struct itimerspec times = {.it_interval.tv_nsec = nanoseconds, .it_value.tv_nsec = nanoseconds};
    if (timer_create(CLOCK_MONOTONIC, &event, &storm) != 0) abort();
    timer_settime(storm, 0, &times, NULL);
}

void end_storm(void) {
    timer_delete(storm);
}
