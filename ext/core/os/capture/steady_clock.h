/* The time that samples are stamped with. It begins as the time of day and then follows the
 * monotonic clock, so setting the system's clock stretches no wait and reorders no samples.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_OS_CAPTURE_STEADY_CLOCK_H
#define INP_OS_CAPTURE_STEADY_CLOCK_H

#include "os/capture/clock.h"

/* Gives the time of day at which the monotonic clock was 0, in microseconds since the Unix epoch.
 * The answer changes only when the system's clock is set, or the machine is suspended. */
int64_t inp_boot_time(void);

/* Sets the steady clock to the time of day, before a recording begins. Returns its boot time. */
int64_t inp_steady_clock_set(void);

/* Gives the steady time, in microseconds since the Unix epoch. */
int64_t inp_steady_time(void);

/* Gives the steady time of a reading of inp_monotonic_time. */
int64_t inp_steady_time_at(uint64_t monotonic);

/* Gives the microseconds by which the time of day has since got ahead of the steady clock. */
int64_t inp_clock_step(void);

/* Gives the time of day of a reading of inp_monotonic_time, by the clock's latest setting. */
static inline int64_t inp_time_of_day_at(uint64_t monotonic) {
    return inp_boot_time() + (int64_t)(monotonic / INP_MICROSECOND);
}

#endif
