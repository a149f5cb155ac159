/* What a runtime reports from its own hooks: allocations, waits, names and loads. UNSTABLE: see
 * inprof/runtime.h.
 *
 * Context: anywhere but a signal handler. */
#ifndef INPROF_RUNTIME_EVENTS_H
#define INPROF_RUNTIME_EVENTS_H

#include "inprof/runtime/capture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This is one way of measuring. A session may have several. */
typedef enum inprof_mode {
    INPROF_MODE_CPU,
    INPROF_MODE_WALL,
    INPROF_MODE_ALLOC,
    INPROF_MODE_COUNT
} inprof_mode;

/* ---- Allocations and tasks ---- */

/* Returns whether the process is being sampled in this mode, alone or among others. */
INPROF_API bool inprof_mode_is_on(inprof_mode mode);

/* This counts down to the next allocation that is sampled. It begins zeroed, and is for one thread
 * at a time. Its fields are the sampler's. */
typedef struct inprof_countdown {
    int64_t left;
    int64_t rest;
    uint64_t random;
    uint64_t session;
} inprof_countdown;

/* An allocation takes this much off the countdown besides its size, so that both counts and bytes
 * come out true. */
#define INPROF_ALLOCATION_COST 512

/* Samples the allocation and restarts the countdown. Only inprof_allocation calls it. */
INPROF_API void inprof_countdown_run_out(inprof_countdown *countdown, bool is_object, size_t size);

/* Counts one allocation, and samples it if its turn has come. `is_object` is false for memory that
 * counts only as bytes. */
static inline void inprof_allocation(inprof_countdown *countdown, bool is_object, size_t size) {
    countdown->left -= INPROF_ALLOCATION_COST + (int64_t)size;
    if (countdown->left < 0) inprof_countdown_run_out(countdown, is_object, size);
}

/* This is a period for which a task has been suspended. */
typedef struct inprof_await {
    /* The period began then, by inprof_clock. It counts from the start of the sampling at the
     * earliest. */
    uint64_t since;
    /* This is the thread of the task's loop, or 0 for the calling thread. */
    int64_t thread_id;
    /* This many tasks are suspended too. With many, short waits are sampled less. */
    size_t others;
    /* The call may wait for room in the ring until then, or with 0 not at all. */
    uint64_t deadline;
    /* Hands over the task's frames and tags. It returns false if they are not whole, and the time
     * then counts as lost. */
    bool (*capture)(inprof_capture *capture, void *task);
    /* This is passed to `capture`. */
    void *task;
} inprof_await;

/* Returns the time in nanoseconds, on a clock that never goes back. */
INPROF_API uint64_t inprof_clock(void);

/* Records a period that ends now. */
INPROF_API void inprof_await_record(const inprof_await *await);

/* ---- Completing samples ---- */

/* If the calling thread has deferred samples, this calls `complete` as the handler would call
 * `capture`, for it to resolve them. It costs a few nanoseconds if no thread has any. */
INPROF_API void inprof_deferred_samples_complete(void (*complete)(inprof_capture *capture));

/* Completes a provisional name, in the samples that have been taken and in those to come. */
INPROF_API void inprof_name_settle(inprof_name provisional, inprof_text name, inprof_text file,
                                   uint32_t first_line);

/* Chains a handler before the host's for SIGSEGV and SIGBUS, once and for good. */
INPROF_API void inprof_fault_guard_install(void);

/* ---- Source files ---- */

/* Notes when and where the program began. Call it as early as can be. A file whose load is not
 * reported is judged by whether it has changed since then, and its name is taken to be relative to
 * the present directory. */
INPROF_API void inprof_source_begin(void);

/* Reports that the runtime has just read the file at `path`, which frames will give as `name`. */
INPROF_API void inprof_source_loaded(inprof_text name, const char *path);

#ifdef __cplusplus
}
#endif
#endif
