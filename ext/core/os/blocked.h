/* What can be learnt of another thread without waking it. Context: anywhere but a signal handler.
 */
#ifndef INP_OS_BLOCKED_H
#define INP_OS_BLOCKED_H

#include <sys/types.h>

#include "inprof/runtime.h"

/* This is what the kernel says that a thread is doing. */
typedef enum inp_activity {
    INP_RUNNABLE, /* The thread is on a core, in the queue for one, or gone. */
    INP_ASLEEP,
    INP_HELD_UP /* A disk, a page fault or a debugger holds the thread up. */
} inp_activity;

/* Returns what the thread is doing. */
inp_activity inp_thread_activity(pid_t thread);

/* Returns the nanoseconds that the thread has waited for a core, or 0 if the kernel does not tell.
 * Id 0 is the calling thread. */
uint64_t inp_thread_queued_time(pid_t thread);

/* Returns whether inp_thread_condition_mutex works with this C library. The first call starts a
 * thread for a moment. */
bool inp_condition_waits_can_be_seen(void);

/* Returns the mutex of the condition variable that a blocked thread waits on, or 0. */
uintptr_t inp_thread_condition_mutex(pid_t thread);

/* Returns whether the thread's start function is known to lie in that range. */
bool inp_thread_began_in(pid_t thread, inprof_range code);

#endif
