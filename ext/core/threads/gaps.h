/* CPU time of threads for which no sample stands, on its way to the recording. `gaps` is a buffer
 * of inp_thread_gap, and `cpu` is nanoseconds. Context: anywhere but a signal handler; adding,
 * under the lock of threads.c. */
#ifndef INP_THREADS_GAPS_H
#define INP_THREADS_GAPS_H

#include "base/buffer.h"
#include "threads/slots.h"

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

/* It is the time of the slot's thread. */
void inp_thread_gaps_add(inp_buffer *gaps, inp_sampler *sampler, inp_slot *slot, uint64_t cpu);

/* It is the time of native threads that came and went unseen. */
void inp_thread_gaps_add_unexplained(inp_buffer *gaps, inp_sampler *sampler, uint64_t cpu);

/* This one goes by the live file, with neither a thread nor tags. */
void inp_thread_gaps_add_loose(inp_sampler *sampler, inp_cause cause, uint64_t cpu);

/* Releases their tags too. */
void inp_thread_gaps_free(inp_buffer *gaps);

#endif
