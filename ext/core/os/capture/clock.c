#include "os/capture/clock.h"

#include <time.h>

/* This is how the kernel numbers the CPU clocks of a thread. */
enum { TICKS_ALL = 0, TICKS_USER = 1, PRECISE = 2, PER_THREAD = 4 };

static clockid_t cpu_clock(pid_t thread, unsigned which) {
    return (clockid_t)(~(unsigned)thread << 3 | PER_THREAD | which);
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    if (clock_gettime(clock, &now) != 0) return 0;
    return (uint64_t)now.tv_sec * INP_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t inp_monotonic_time(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t inp_process_cpu(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

clockid_t inp_thread_clock(pid_t thread) {
    return cpu_clock(thread, PRECISE);
}

uint64_t inp_thread_cpu(pid_t thread) {
    return read_clock(inp_thread_clock(thread));
}

uint64_t inp_thread_system_cpu(pid_t thread) {
    /* In this order, a tick between the reads makes the answer too small, never too large. */
    uint64_t all = read_clock(cpu_clock(thread, TICKS_ALL));
    uint64_t user = read_clock(cpu_clock(thread, TICKS_USER));
    return all > user ? all - user : 0;
}

int64_t inp_wall_time(void) {
    return (int64_t)(read_clock(CLOCK_REALTIME) / INP_MICROSECOND);
}
