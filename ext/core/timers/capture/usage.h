/* What the kernel counts of a thread. The file holds nothing else, so that a test can replace it.
 * Context: any, a signal handler included. It may change errno. */
#ifndef INP_TIMERS_CAPTURE_USAGE_H
#define INP_TIMERS_CAPTURE_USAGE_H

#include <stdint.h>

/* Returns how often the calling thread has given up its core in order to wait. */
uint64_t inp_thread_own_waits(void);

#endif
