/* What can be learnt of another thread without waking it. Context: anywhere but a signal handler.
 */
#ifndef INP_OS_BLOCKED_H
#define INP_OS_BLOCKED_H

#include <sys/types.h>

#include "inprof/runtime.h"

typedef enum inp_activity {
    INP_RUNNABLE, /* on a core, in the queue for one, or gone */
    INP_ASLEEP,
    INP_HELD_UP /* by a disk, a page fault or a debugger */
} inp_activity;

inp_activity inp_thread_activity(pid_t thread);

/* The nanoseconds that it has spent in the queue for a core, or 0 if the kernel does not tell.
 * Id 0 is the calling thread. */
uint64_t inp_thread_queued_time(pid_t thread);

/* Whether the next function works with this C library. The first call starts a thread for a moment.
 */
bool inp_condition_waits_can_be_seen(void);

/* The mutex of the condition variable that a blocked thread waits on, or 0. */
uintptr_t inp_thread_condition_mutex(pid_t thread);

/* Whether the function that it was started with lies in that range. False if it cannot be told. */
bool inp_thread_began_in(pid_t thread, inprof_range code);

#endif
