/* The clocks. clock.c holds nothing else, so that a test can link its own in their place.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_OS_CAPTURE_CLOCK_H
#define INP_OS_CAPTURE_CLOCK_H

#include <stdint.h>
#include <sys/types.h>

/* This is a microsecond in nanoseconds. */
#define INP_MICROSECOND UINT64_C(1000)

/* This is a millisecond in nanoseconds. */
#define INP_MILLISECOND UINT64_C(1000000)

/* This is a second in nanoseconds. */
#define INP_SECOND UINT64_C(1000000000)

/* Returns the monotonic clock, in nanoseconds. */
uint64_t inp_monotonic_time(void);

/* Returns the nanoseconds of CPU time that the process has used. */
uint64_t inp_process_cpu(void);

/* Returns a thread's nanoseconds of CPU time, or 0 once it is gone. Id 0 is the calling thread. */
uint64_t inp_thread_cpu(pid_t thread);

/* Returns the part of inp_thread_cpu spent in the kernel, as the scheduler's tick counts it. */
uint64_t inp_thread_system_cpu(pid_t thread);

/* Returns the time of day, in microseconds since the Unix epoch. */
int64_t inp_wall_time(void);

/* Returns the clock that inp_thread_cpu reads, for a timer. */
clockid_t inp_thread_clock(pid_t thread);

#endif
