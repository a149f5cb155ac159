/* Simulates the clocks and the perf event of one thread. The one file of a test includes this, and
 * the linker then takes those functions from here, and not from the core. */
#ifndef TEST_SUPPORT_SIMULATED_KERNEL_H
#define TEST_SUPPORT_SIMULATED_KERNEL_H

#include "seeded.h"
#include "timers/capture/perf_event.h"
#include "timers/capture/usage.h"
#include "timers/timer.h"

#define MS INP_MILLISECOND
#define US INP_MICROSECOND
#define NEVER UINT64_MAX

/* This is what the kernel knows of the thread. A test moves it on. Times are nanoseconds. */
static struct simulated_kernel {
    uint64_t now, cpu, system_cpu;
    uint64_t waits;       /* This counts the times that the thread has slept. */
    uint64_t clock_reads; /* This counts the reads of the thread's CPU clock. */
    uint64_t perf_due;    /* The perf event fires when `cpu` reaches this. */
    uint64_t perf_period;
    bool perf_fires_once;
} kernel;

uint64_t inp_monotonic_time(void) {
    return kernel.now;
}

int64_t inp_wall_time(void) {
    return (int64_t)(kernel.now / US);
}

uint64_t inp_process_cpu(void) {
    return kernel.cpu;
}

uint64_t inp_thread_cpu(pid_t thread) {
    (void)thread;
    kernel.clock_reads++;
    return kernel.cpu;
}

uint64_t inp_thread_system_cpu(pid_t thread) {
    (void)thread;
    return kernel.system_cpu;
}

/* No thread has this clock, so no real timer is made. */
clockid_t inp_thread_clock(pid_t thread) {
    (void)thread;
    return 1 << 23;
}

uint64_t inp_thread_own_waits(void) {
    return kernel.waits;
}

_Atomic int inp_perf_forks_under_way, inp_perf_opens_under_way;

bool inp_perf_event_open(uint64_t period, bool once, int signal, void *_Atomic *page) {
    (void)signal, (void)page;
    kernel.perf_period = period;
    kernel.perf_due = kernel.cpu + period;
    kernel.perf_fires_once = once;
    return true;
}

void inp_perf_event_close(void *_Atomic *page) {
    (void)page;
    kernel.perf_due = NEVER;
}

/* Returns the smaller of the two. */
static inline uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* Returns that time in nanoseconds. */
static inline uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * INP_SECOND + (uint64_t)time.tv_nsec;
}

/* Gives the timer a random state that follows from the seed. */
static inline void seed_timer(inp_timer *timer, uint64_t *seed) {
    timer->random = (uint64_t)seeded_below(seed, INT32_MAX) << 33;
    timer->random += seeded_below(seed, INT32_MAX);
}

#endif
