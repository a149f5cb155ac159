#include "os/capture/steady_clock.h"

#include <stdatomic.h>

/* A smaller difference, in microseconds, may come of reading two clocks one after the other. */
enum { LEAST_STEP = 1000 };

enum { MOST_ATTEMPTS = 4 };

static _Atomic int64_t known_boot_time, steady_boot_time;

static int64_t uptime(void) {
    return (int64_t)(inp_monotonic_time() / INP_MICROSECOND);
}

int64_t inp_boot_time(void) {
    int64_t known = known_boot_time, latest = 0;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int64_t before = uptime(), now = inp_wall_time(), earliest = now - uptime();
        latest = now - before;
        if (known > earliest - LEAST_STEP && known < latest + LEAST_STEP) return known;
        /* If the thread was preempted between the readings, they are too far apart to use. */
        if (latest - earliest < LEAST_STEP / 10) break;
    }
    return known_boot_time = latest;
}

int64_t inp_steady_clock_set(void) {
    return steady_boot_time = inp_boot_time();
}

int64_t inp_steady_time_at(uint64_t monotonic) {
    return steady_boot_time + (int64_t)(monotonic / INP_MICROSECOND);
}

int64_t inp_steady_time(void) {
    return inp_steady_time_at(inp_monotonic_time());
}

int64_t inp_clock_step(void) {
    return inp_boot_time() - steady_boot_time;
}
