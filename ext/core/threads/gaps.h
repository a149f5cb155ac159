/* Gaps on their way to the recording. A gap is CPU time for which no sample stands. In these calls
 * `gaps` is a buffer of inp_thread_gap, and `cpu` is nanoseconds.
 * Context: anywhere but a signal handler. Adding a gap needs the registry's lock. */
#ifndef INP_THREADS_GAPS_H
#define INP_THREADS_GAPS_H

#include "base/buffer.h"
#include "threads/slots.h"

/* This is one gap that the drain thread has yet to record. */
typedef struct inp_thread_gap {
    uint32_t serial; /* This is the thread's number, or 0 for threads that are not known singly. */
    pid_t id;
    char name[INP_THREAD_NAME_SIZE + 1];
    inp_cause cause;
    uint64_t count;    /* This is the number of samples lost. */
    uint64_t cpu;      /* This is microseconds. */
    int64_t time;      /* This is microseconds since the Unix epoch. */
    inprof_tags *tags; /* Every thread had these, unless it is NULL. The gap owns a reference. */
} inp_thread_gap;

/* Queues a gap of the slot's thread. */
void inp_thread_gaps_add(inp_buffer *gaps, inp_sampler *sampler, inp_slot *slot, uint64_t cpu);

/* Queues a gap for native threads that came and went unseen. */
void inp_thread_gaps_add_unexplained(inp_buffer *gaps, inp_sampler *sampler, uint64_t cpu);

/* Counts a gap straight in the live file, with neither a thread nor tags. */
void inp_thread_gaps_add_loose(inp_sampler *sampler, inp_cause cause, uint64_t cpu);

/* Frees the buffer, and releases the tags of its gaps. */
void inp_thread_gaps_free(inp_buffer *gaps);

#endif
