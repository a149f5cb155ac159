/* The time, as all of pushing reads it and waits for it. Context: anywhere but a signal handler. */
#ifndef INP_PUSH_CLOCK_H
#define INP_PUSH_CLOCK_H

#include <stdint.h>

/* Waits for up to `timeout` nanoseconds, and may hurry the sender meanwhile. */
typedef void inp_push_pause(void *context, uint64_t timeout);

typedef struct inp_push_clock {
    uint64_t (*monotonic)(void *context); /* nanoseconds */
    int64_t (*wall)(void *context);       /* microseconds since the Unix epoch */
    inp_push_pause *pause;
    void *context;
} inp_push_clock;

/* The system's time, with the caller's way to wait. */
inp_push_clock inp_push_system_clock(inp_push_pause *pause, void *context);

static inline uint64_t inp_push_now(const inp_push_clock *clock) {
    return clock->monotonic(clock->context);
}

static inline int64_t inp_push_wall_time(const inp_push_clock *clock) {
    return clock->wall(clock->context);
}

#endif
