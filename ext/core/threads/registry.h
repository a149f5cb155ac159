/* The thread registry is the one list of the host's threads. It keeps each thread's name, the
 * bounds of its stack, and its token, which is the interpreter's handle of the thread.
 *
 * The registry is kept up while it is open or armed:
 * - It is open while the process stands by for an attach. It only remembers the threads then, so
 *   that sampling can begin later without the interpreter's help.
 * - It is armed while a session samples. Each thread then also has a slot (threads/slots.h), which
 *   holds its running timer and the ring that its samples go to.
 *
 * The interpreter reports its threads through threads/announce.h, and threads/scan.h finds those
 * that it does not report.
 * Context: anywhere but a signal handler. Only the controller and its session call these, one
 * thread at a time, unless a declaration says otherwise. */
#ifndef INP_THREADS_REGISTRY_H
#define INP_THREADS_REGISTRY_H

#include "threads/last_thread.h"
#include "threads/sampled.h"

/* Makes the registry remember threads, without sampling them. It returns false if the pthread key
 * by which it notices their exits cannot be created. */
bool inp_registry_open(void);

/* Undoes one successful inp_registry_open. */
void inp_registry_close(void);

/* Returns true while the registry is open or armed. Any thread may ask. */
bool inp_registry_is_open(void);

/* Makes `sampler` the one that the signal handler uses, and gives every thread a slot with a
 * running timer. With `is_forked_child` the caller is taken to be the only thread. Call
 * inp_threads_free even if this fails. */
bool inp_threads_arm(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                     bool is_forked_child, inprof_error *error);

/* Stops new samples, waits for those that are being taken, and destroys the timers. The rings can
 * still be read. It gives up if a wait for a sample or for the registry's lock takes `timeout`
 * nanoseconds, and the next call then finishes the work. Any thread may call this, repeatedly. */
void inp_threads_disarm(inp_threads *threads, uint64_t timeout);

/* Disarms the threads, however long that takes, and frees their slots. */
void inp_threads_free(inp_threads *threads);

/* Forgets, in the child of a fork, all that belonged to the parent's other threads. Besides their
 * entries, that is their process-wide tags, the samples that they were taking, their places in the
 * SIGSEGV guard (capture/fault_guard.h), and the list of inprof's own threads. The registry is then
 * closed, but remembers the thread that had the id `forking_thread` in the parent. This is safe
 * even if the registry was never opened. */
void inp_registry_forget_in_child(pid_t forking_thread);

#endif
