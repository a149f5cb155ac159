/* The drain thread, which moves samples from the rings to the disk in passes. This file decides
 * when it wakes. What it does then is up to the session.
 * Context: anywhere but a signal handler. One thread at a time may start, end or flush a drain. */
#ifndef INP_RECORDER_DRAIN_H
#define INP_RECORDER_DRAIN_H

#include "capture/handler.h"
#include "os/parkable_thread.h"

/* These are the functions that the drain thread calls. */
typedef struct inp_drain_work {
    /* This runs when a thread starts, which may have a descriptor table of its own. */
    void (*enter)(void *context, bool has_own_descriptors);
    /* This makes one pass, and returns how soon the next is wanted. */
    inp_pace (*pass)(void *context);
    /* This runs between passes, and returns the monotonic time by which it wants to run again. */
    uint64_t (*poll)(void *context);
    /* This returns true once the host has no thread left and all is written. */
    bool (*is_over)(void *context);
    /* This runs when a thread is about to end. */
    void (*leave)(void *context);
    /* This is the argument of each function above. */
    void *context;
} inp_drain_work;

/* This is the drain thread and its schedule. The schedule outlasts a park, so a process that forks
 * all the time is drained on time too. */
typedef struct inp_drain {
    inp_sampler *sampler;
    inp_drain_work work;
    inp_parkable_thread thread;
    atomic_bool has_entered; /* The work's `enter` has run at least once. */

    uint64_t next_pass; /* The next pass is due at this monotonic time. */
    _Atomic uint32_t passes_begun;
    _Atomic uint32_t passes_done;
    _Atomic uint64_t cpu; /* Draining had taken this many nanoseconds as of the last pass. */

    uint64_t samples_drained; /* The sampler had taken this many when a cost was last noted. */
    uint64_t costs[2]; /* Each sample cost this many nanoseconds in the last passes that had any. */
    uint32_t passes_with_samples;
} inp_drain;

/* Sets the drain up without starting its thread. The sampler's timer plan must be final. */
void inp_drain_init(inp_drain *drain, inp_sampler *sampler, inp_drain_work work);

/* Starts the thread unless it runs. It returns false and sets errno if it cannot. */
bool inp_drain_run(inp_drain *drain);

/* Waits, for at most `timeout` nanoseconds, until the work's `enter` has run. */
void inp_drain_await_entry(inp_drain *drain, uint64_t timeout);

/* Ends the thread, and waits until the kernel no longer counts it. After `timeout` nanoseconds it
 * gives up and returns false, and the thread goes on. */
bool inp_drain_end(inp_drain *drain, uint64_t timeout);

/* Waits, for at most `timeout` nanoseconds, for a whole pass that begins after this call. It makes
 * the pass itself if no thread can be started. */
void inp_drain_flush(inp_drain *drain, uint64_t timeout);

/* Notes the CPU time that the current pass took to drain the rings, so that the signal handler can
 * count it as part of a sample's cost. Only a pass may call it. */
void inp_drain_note_cost(inp_drain *drain, uint64_t cpu);

/* Brings the field `cpu` up to date and returns it. Only a pass may call it. */
uint64_t inp_drain_cpu_now(inp_drain *drain);

#endif
