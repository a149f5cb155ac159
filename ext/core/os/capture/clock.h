/* The clocks. clock.c holds nothing else, so that a test can link its own in their place.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_OS_CAPTURE_CLOCK_H
#define INP_OS_CAPTURE_CLOCK_H

#include <stdint.h>
#include <sys/types.h>

#define INP_MICROSECOND UINT64_C(1000)
#define INP_MILLISECOND UINT64_C(1000000)
#define INP_SECOND UINT64_C(1000000000)

/* Nanoseconds. A thread's clock gives 0 once the thread is gone; id 0 is the calling thread. */
uint64_t inp_monotonic_time(void);
uint64_t inp_process_cpu(void);
uint64_t inp_thread_cpu(pid_t thread);

/* The part of it spent in the kernel, as the scheduler's tick counts it. */
uint64_t inp_thread_system_cpu(pid_t thread);

/* Microseconds since the Unix epoch. */
int64_t inp_wall_time(void);

/* The clock of inp_thread_cpu, for a timer. */
clockid_t inp_thread_clock(pid_t thread);

#endif
