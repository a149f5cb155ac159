/* The thread registry. It keeps each thread's name, stack and token while the process samples or
 * stands by, so that sampling can begin without the runtime's help. While a session samples, each
 * thread also has a slot (threads/slots.h), with its timer and its ring.
 *
 * The runtime reports threads through threads/announce.c, and threads/scan.h finds the others. This
 * header is for the controller, which alone decides when the registry is open.
 * Context: anywhere but a signal handler. One thread at a time may open or close anything. */
#ifndef INP_THREADS_REGISTRY_H
#define INP_THREADS_REGISTRY_H

#include "threads/last_thread.h"
#include "threads/sampled.h"

/* Opens the registry though nothing is sampled. It returns false if no pthread key can be had. */
bool inp_registry_open(void);

/* Undoes one successful inp_registry_open. */
void inp_registry_close(void);

/* Returns true while the registry has been opened or a session's threads are armed. Any thread may
 * ask. */
bool inp_registry_is_open(void);

/* Offers the sampler to the signal handler, and arms every thread for it. With `is_forked_child`
 * the caller is taken to be the only thread. Call inp_threads_close even if this fails. */
bool inp_threads_open(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                      bool is_forked_child, inprof_error *error);

/* Withdraws the sampler, and destroys the timers once no thread uses it. The rings can still be
 * read. Each of its waits, for the lock and for those threads, ends after `timeout` nanoseconds,
 * and the rest is then left to the next call. Any thread may call this, any number of times. */
void inp_threads_disarm(inp_threads *threads, uint64_t timeout);

/* Disarms the threads, however long that takes, and frees their slots. */
void inp_threads_close(inp_threads *threads);

/* Resets all that other threads may have been changing at a fork: the registry, the process-wide
 * tags, the list of inprof's own threads, the fault guard and the sampler's counts. The registry is
 * then closed, but remembers the thread that had the id `forking_thread` in the parent. This is
 * safe whether or not anything was ever opened. */
void inp_registry_forget_in_child(pid_t forking_thread);

#endif
