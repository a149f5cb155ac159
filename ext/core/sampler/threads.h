/* Finds the process's threads, and checks their samples against the kernel's clocks.
 * Context: anywhere but a signal handler. One lock guards all this, and is only ever held briefly.
 */
#ifndef INP_SAMPLER_THREADS_H
#define INP_SAMPLER_THREADS_H

#include "base/buffer.h"
#include "sampler/roster.h"
#include "sampler/seats.h"

typedef struct inp_threads {
    inp_seats seats;
    inp_buffer leaving; /* pid_t: threads that have said goodbye, but may still be listed */
    uint64_t process_clock_at_start;
} inp_threads;

/* Arms every thread. `self`, unless NULL, says that the caller is a new child's only thread. */
bool inp_threads_open(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                      const inp_thread_identity *self, inprof_error *error);

/* Disarms every thread, and returns once no handler runs. The rings can still be read. */
void inp_threads_disarm(inp_threads *threads);
void inp_threads_close(inp_threads *threads);

typedef struct inp_thread_gap {
    uint32_t serial;
    pid_t id;
    char name[INP_THREAD_NAME_SIZE + 1];
    inp_cause cause;
    uint64_t count;
    uint64_t cpu; /* microseconds */
} inp_thread_gap;

typedef struct inp_audit {
    pid_t drain_id; /* the one thread that is left alone */
    uint64_t drain_cpu;
    bool is_last;
    inp_buffer gaps; /* inp_thread_gap: filled in, for the caller to record */
} inp_audit;

/* Arms new threads, forgets dead ones, and accounts for the CPU time that no signal stood for. */
void inp_threads_audit(inp_threads *threads, inp_audit *audit);

/* That thread is one of ours, and is never sampled. */
void inp_threads_overlook(pid_t id);

void inp_threads_identify_self(inp_thread_identity *identity);
void inp_threads_forget_in_child(void);

#endif
