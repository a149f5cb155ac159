/* Sees pauses of microseconds from inside the thread that is paused, and supplies the floor to hold
 * them against: the sampler's own timers, with a handler that does nothing. */
#include <stdlib.h>

#include "os/capture/perf_event.h"
#include "os/timer.h"

#define EXPORT __attribute__((visibility("default")))

/* Longer than any turn of the loop, and shorter than any signal. */
enum { SHORTEST_GAP = 1500, FLOOR_SIGNAL = SIGVTALRM };

static inp_timer timer;

static int by_size(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Spins on the clock, and returns the median of the gaps in it, in nanoseconds. */
EXPORT uint64_t median_gap(uint64_t milliseconds) {
    static uint64_t gaps[1 << 16];
    size_t count = 0;
    uint64_t before = inp_monotonic_time(), end = before + milliseconds * INP_MILLISECOND;
    while (before < end && count < sizeof gaps / sizeof *gaps) {
        uint64_t now = inp_monotonic_time();
        if (now - before > SHORTEST_GAP) gaps[count++] = now - before;
        before = now;
    }
    qsort(gaps, count, sizeof *gaps, by_size);
    return gaps[count / 2];
}

static void do_nothing(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    (void)context;
}

EXPORT bool start_empty_handler(uint32_t rate) {
    struct sigaction action = {.sa_sigaction = do_nothing, .sa_flags = SA_SIGINFO | SA_RESTART};
    inp_timer_plan plan;
    if (sigaction(FLOOR_SIGNAL, &action, NULL) != 0 ||
        !inp_timer_choose(INP_TIMER_AUTO, rate, FLOOR_SIGNAL, &plan, NULL) ||
        !inp_timer_create(&timer, &plan, inp_thread_id()))
        return false;
    inp_timer_start(&timer, &plan, inp_thread_id());
    inp_perf_event_close(&timer.perf_page);
    return plan.kind != INP_TIMER_PERF ||
           inp_perf_event_open(plan.period, false, FLOOR_SIGNAL, &timer.perf_page);
}

EXPORT void stop_empty_handler(void) {
    inp_timer_destroy(&timer);
}
