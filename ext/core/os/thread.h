/* The process's threads, and waiting. Context: anywhere but a signal handler. */
#ifndef INP_OS_THREAD_H
#define INP_OS_THREAD_H

#include <pthread.h>
#include <time.h>

#include "base/buffer.h"
#include "inprof/runtime.h"
#include "os/capture/system.h"

/* Appends a pid_t for each thread of this process. */
bool inp_thread_list(inp_buffer *ids);

/* Returns whether this process has a thread of that id. */
bool inp_thread_exists(pid_t thread);

/* Returns the number of threads that have not ended, or 0 if that is not known. */
uint64_t inp_thread_count_living(void);

/* Returns whether the thread blocks the signal. */
bool inp_thread_blocks(pid_t thread, int signal);

/* Gives the name that the kernel has for the thread, or "". */
void inp_thread_system_name(pid_t thread, char *name, size_t capacity);

/* Returns the calling thread's stack, or an empty range if it cannot be found. */
inprof_range inp_thread_own_stack(void);

/* Starts a thread that no signal reaches, so that it never runs the host's handlers. */
bool inp_thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

/* Gives the calling thread an empty descriptor table of its own, which the host can neither close
 * nor reuse, and which no fork copies. Returns false on kernels before 5.9. */
bool inp_thread_isolate_descriptors(void);

/* Keeps the kernel from putting off the calling thread's timeouts to join them with others. */
void inp_thread_wake_punctually(void);

/* Converts nanoseconds, which are the unit of each timeout here. */
struct timespec inp_timespec(uint64_t time);

/* Sleeps while `*word` is `expected`, until inp_wake_waiters or the timeout. It may return early.
 */
void inp_wait_on(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout);

/* Polls `done`, which should hold within microseconds. Returns false if the timeout came first. */
bool inp_wait_until(bool (*done)(void *), void *argument, uint64_t timeout);

#endif
