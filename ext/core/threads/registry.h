/* Finds the process's threads, and checks their samples against the kernel's clocks.
 * Context: anywhere but a signal handler. One lock guards all this, and is only ever held briefly.
 */
#ifndef INP_THREADS_REGISTRY_H
#define INP_THREADS_REGISTRY_H

#include "base/buffer.h"
#include "threads/gaps.h"
#include "threads/roster.h"
#include "threads/slots.h"

typedef struct inp_threads {
    inp_slots slots;
    inp_buffer leaving; /* pid_t: threads that have said goodbye, but may still be listed */
    uint64_t process_clock_at_start;
    inp_buffer gaps; /* Each inp_thread_gap waits here for the next pass. */
    _Atomic uint64_t
        next_edge;          /* Until then, on the monotonic clock, an edge brings no thread scan. */
    uint64_t next_edge_cpu; /* This is the same on the process's CPU clock, plus a head start. */
} inp_threads;

/* Arms every thread for the sampler. `self`, unless NULL, says that the caller is a new
 * child's only thread. */
bool inp_threads_open(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                      const inp_thread_identity *self, inprof_error *error);

/* Disarms every thread, and returns once no handler runs. The rings can still be read. */
void inp_threads_disarm(inp_threads *threads);
void inp_threads_close(inp_threads *threads);

typedef struct inp_scan {
    bool is_last;
    bool is_at_edge; /* The tags of every thread are about to change, so nothing may be put off. */
} inp_scan;

/* Arms new threads, forgets dead ones, and accounts for the CPU time that no signal stood for. */
void inp_threads_scan(inp_threads *threads, const inp_scan *scan);

/* Gives the threads that are armed, which stay so until the second call. It never waits: NULL means
 * that none are, or that another thread holds them. */
inp_threads *inp_threads_try_hold(void);
void inp_threads_end_hold(void);

/* Hands over the gaps that thread scans have found. The caller records them, and then frees them.
 */
inp_buffer inp_threads_take_gaps(inp_threads *threads);

/* That thread is one of ours, and is never sampled. */
void inp_threads_overlook(pid_t id);

void inp_threads_identify_self(inp_thread_identity *identity);
void inp_threads_forget_in_child(void);

#endif
