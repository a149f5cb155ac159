/* Finds the process's threads, and checks their samples against the kernel's clocks.
 * Context: anywhere but a signal handler. One lock guards all this, and is only ever held briefly.
 */
#ifndef INP_SAMPLER_THREADS_H
#define INP_SAMPLER_THREADS_H

#include "base/buffer.h"
#include "sampler/drain.h"
#include "sampler/roster.h"
#include "sampler/seats.h"

typedef struct inp_threads {
    inp_seats seats;
    inp_buffer leaving; /* pid_t: threads that have said goodbye, but may still be listed */
    uint64_t process_clock_at_start;
    const inp_drain *drain;     /* Its thread is the one that is left alone. */
    inp_buffer gaps;            /* Each inp_thread_gap waits here for the next pass. */
    _Atomic uint64_t next_edge; /* Until then, on the monotonic clock, an edge brings no audit. */
} inp_threads;

/* Arms every thread for the drain's sampler. `self`, unless NULL, says that the caller is a new
 * child's only thread. */
bool inp_threads_open(inp_threads *threads, const inp_drain *drain, size_t ring_capacity,
                      const inp_thread_identity *self, inprof_error *error);

/* Disarms every thread, and returns once no handler runs. The rings can still be read. */
void inp_threads_disarm(inp_threads *threads);
void inp_threads_close(inp_threads *threads);

typedef struct inp_thread_gap {
    uint32_t serial; /* It is 0 for threads that are not known singly. */
    pid_t id;
    char name[INP_THREAD_NAME_SIZE + 1];
    inp_cause cause;
    uint64_t count;
    uint64_t cpu;      /* microseconds */
    int64_t time;      /* It is microseconds since the Unix epoch. */
    inprof_tags *tags; /* Every thread had these, unless it is NULL. The gap owns a reference. */
} inp_thread_gap;

typedef struct inp_audit {
    uint64_t drain_cpu;
    bool is_last;
    bool is_at_edge; /* The tags of every thread are about to change, so nothing may be put off. */
} inp_audit;

/* Arms new threads, forgets dead ones, and accounts for the CPU time that no signal stood for. */
void inp_threads_audit(inp_threads *threads, const inp_audit *audit);

/* Audits on the calling thread, if anything samples, before the tags of every thread change. */
void inp_threads_audit_at_edge(void);

/* Hands over the gaps that audits have found. The caller records them, and then frees them. */
inp_buffer inp_threads_take_gaps(inp_threads *threads);
void inp_thread_gaps_free(inp_buffer *gaps);

/* That thread is one of ours, and is never sampled. */
void inp_threads_overlook(pid_t id);

void inp_threads_identify_self(inp_thread_identity *identity);
void inp_threads_forget_in_child(void);

#endif
