/* How an interpreter plugs in. This header includes all that it needs for that.
 * UNSTABLE: it and those in inprof/runtime/ may change in any release.
 *
 * Context: anywhere but a signal handler. */
#ifndef INPROF_RUNTIME_H
#define INPROF_RUNTIME_H

#include "inprof/runtime/capture.h"
#include "inprof/runtime/events.h"
#include "inprof/runtime/lifecycle.h"
#include "inprof/runtime/tags.h"
#include "inprof/runtime/threads.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This describes an interpreter to the sampler. */
typedef struct inprof_runtime {
    /* This is its name and version, such as "cpython 3.13.1". */
    const char *name;

    /* Hands over the interrupted thread's frames, leaf first, and its tags. It runs in the signal
     * handler. It returns false if they cannot be read just now, and the sample then counts as
     * lost. */
    bool (*capture)(inprof_capture *capture);

    /* This is the size of each thread's inprof_capture_memory. */
    size_t thread_memory;

    /* If this is true, a child is taken to be about to exec unless inprof_fork_intend says
     * otherwise. */
    bool announces_forks;

    /* This is true if the runtime calls inprof_environment_update. */
    bool follows_exec;

    /* This is an address in its code. Native frames in that file are folded away. */
    uintptr_t interpreter;

    /* This is true if one native thread may run several of the runtime's in turn. */
    bool reuses_threads;

    /* Does as `capture` for a blocked thread in wall mode, but on the sampler's own thread. The
     * blocked one may wake at any moment, so no read may fault. What was read is then thrown away.
     */
    bool (*capture_blocked)(inprof_capture *capture);

    /* A blocked thread waits for the interpreter's lock if it waits on a condition whose mutex lies
     * in this range. */
    inprof_range lock;
    /* Returns quickly whether the thread with that token waits for the interpreter's lock. A
     * runtime gives either this or `lock`. */
    bool (*is_queued)(uintptr_t token);

    /* This says what wall mode cannot tell in this runtime, or is NULL. */
    const char *wall_caveat;

    /* Does as `capture` in alloc mode, from within inprof_allocation. */
    bool (*capture_allocation)(inprof_capture *capture);
    /* This is true if the runtime knows the sizes of its allocations. */
    bool tells_sizes;

    /* Brings the runtime's hooks in step when `inprof attach` has begun or ended sampling. It runs
     * on a thread of its own, which has none of the program's descriptors, so it must run none of
     * its code. */
    void (*on_change)(void);
} inprof_runtime;

/* Plugs an interpreter in. Call it while nothing samples. `runtime` must last for ever. */
INPROF_API void inprof_runtime_set(const inprof_runtime *runtime);

/* Runs `capture` on the calling thread while nothing samples, so that the runtime can check its
 * walker against a stack that it knows. `check` gets frames and tags, and its answer is returned.
 */
INPROF_API bool inprof_runtime_probe(bool (*check)(const inprof_sample *sample, void *context),
                                     void *context);

/* Returns whether sampling is on, with native frames. */
INPROF_API bool inprof_has_native_frames(void);

#ifdef __cplusplus
}
#endif
#endif
