/* The clock from which pushing reads the time and by which it waits, so that tests can simulate it.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_CLOCK_H
#define INP_PUSH_CLOCK_H

#include <stdint.h>

/* This is a function that waits for up to `timeout` nanoseconds. It may set the sender's deadline.
 */
typedef void inp_push_pause(void *context, uint64_t timeout);

/* This is a clock. Each function is called with `context`. */
typedef struct inp_push_clock {
    uint64_t (*monotonic)(void *context); /* Returns the monotonic time in nanoseconds. */
    int64_t (*wall)(void *context);       /* Returns the microseconds since the Unix epoch. */
    inp_push_pause *pause;
    void *context;
} inp_push_clock;

/* Returns a clock that has the system's time, and waits by calling `pause`. */
inp_push_clock inp_push_system_clock(inp_push_pause *pause, void *context);

/* Returns the clock's monotonic time in nanoseconds. */
static inline uint64_t inp_push_now(const inp_push_clock *clock) {
    return clock->monotonic(clock->context);
}

/* Returns the clock's microseconds since the Unix epoch. */
static inline int64_t inp_push_wall_time(const inp_push_clock *clock) {
    return clock->wall(clock->context);
}

#endif
