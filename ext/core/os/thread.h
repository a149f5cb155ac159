/* The process's threads, and waiting. Context: anywhere but a signal handler. */
#ifndef INP_OS_THREAD_H
#define INP_OS_THREAD_H

#include <pthread.h>
#include <time.h>

#include "base/buffer.h"
#include "inprof/runtime.h"
#include "os/capture/system.h"

/* Appends a pid_t for each. */
bool inp_thread_list(inp_buffer *ids);
bool inp_thread_exists(pid_t thread);
uint64_t inp_thread_count_living(void); /* 0 if unknown */
bool inp_thread_blocks(pid_t thread, int signal);

/* The name that the kernel has for it, or "". */
void inp_thread_system_name(pid_t thread, char *name, size_t capacity);

/* The calling thread's stack. Empty if it cannot be had. */
inprof_range inp_thread_own_stack(void);

/* Starts a thread that no signal reaches, so that it never runs the host's handlers. */
bool inp_thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

/* Gives the calling thread an empty descriptor table of its own, which the host can neither close
 * nor reuse, and which no fork copies. False on kernels before 5.9. */
bool inp_thread_isolate_descriptors(void);

/* Keeps the kernel from putting off the calling thread's timeouts to join them with others. */
void inp_thread_wake_punctually(void);

/* Times are nanoseconds. */
struct timespec inp_timespec(uint64_t time);

/* Sleeps while `*word` is `expected`, until inp_wake_waiters or the timeout. May return early. */
void inp_wait_on(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout);

/* Polls, for what takes microseconds. False if the timeout came first. */
bool inp_wait_until(bool (*done)(void *), void *argument, uint64_t timeout);

#endif
