/* The background thread: when it wakes, and how it is ended and begun again. What it does when it
 * wakes is the session's business.
 * Context: anywhere but a signal handler; one controlling thread at a time. */
#ifndef INP_RECORDER_DRAIN_H
#define INP_RECORDER_DRAIN_H

#include <pthread.h>

#include "capture/handler.h"

typedef struct inp_drain_work {
    void (*enter)(void *context, bool has_own_descriptors);
    inp_pace (*pass)(void *context);  /* says how soon the next is wanted */
    uint64_t (*watch)(void *context); /* between passes; says by when it is wanted again */
    bool (*is_over)(void *context);   /* the host has no thread left, and all is written */
    void (*leave)(void *context);
    void *context;
} inp_drain_work;

/* It outlasts its threads, so a process that forks all the time is drained on schedule too. */
typedef struct inp_drain {
    inp_sampler *sampler;
    inp_drain_work work;

    pthread_t thread;
    _Atomic pid_t id;
    _Atomic int state;
    atomic_bool has_entered; /* Its first thread has done the work's `enter`. */

    uint64_t next_pass; /* on the monotonic clock */
    _Atomic uint32_t passes_begun;
    _Atomic uint32_t passes_done;
    _Atomic uint64_t cpu; /* of all its threads, in nanoseconds, as of the last pass */
    _Atomic uint64_t cpu_of_earlier_threads;

    uint64_t samples_drained;
    uint64_t costs[2]; /* Each sample cost so many nanoseconds in the last passes that had any. */
    uint32_t passes_with_samples;
} inp_drain;

void inp_drain_init(inp_drain *drain, inp_sampler *sampler, inp_drain_work work);

/* Starts the thread unless it runs. Sets errno if it cannot. */
bool inp_drain_run(inp_drain *drain);

/* Waits, for at most `timeout` nanoseconds, until the first thread has done the work's `enter`. */
void inp_drain_await_entry(inp_drain *drain, uint64_t timeout);

/* Ends the thread, and waits until the kernel no longer counts it. After `timeout` nanoseconds it
 * gives up and returns false, and the thread goes on. */
bool inp_drain_end(inp_drain *drain, uint64_t timeout);

/* Waits for a whole pass that begins after this call. Does the pass itself if no thread can. */
void inp_drain_flush(inp_drain *drain, uint64_t timeout);

/* From within a pass: says what draining took, so that handlers can count it as their cost. */
void inp_drain_note_cost(inp_drain *drain, uint64_t cpu);

/* From within a pass: up to date, where `cpu` is not. */
uint64_t inp_drain_cpu_now(inp_drain *drain);

#endif
