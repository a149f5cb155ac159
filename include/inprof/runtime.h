/* How an interpreter plugs in. UNSTABLE: this header may change in any release.
 *
 * Context: each section says. */
#ifndef INPROF_RUNTIME_H
#define INPROF_RUNTIME_H

#include "inprof.h"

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

typedef struct inprof_range {
    uintptr_t start;
    uintptr_t end;
} inprof_range;

/* One sample in the making. */
typedef struct inprof_capture inprof_capture;

typedef struct inprof_runtime {
    const char *name; /* such as "cpython 3.13.1" */

    /* Runs in the signal handler, on the interrupted thread. Hands over that thread's frames, leaf
     * first, and its tags. Returns false if they are not in a state to be read: the sample then
     * counts as lost. */
    bool (*capture)(inprof_capture *capture);

    size_t thread_memory; /* the size of inprof_capture_memory */

    /* Whether a child is taken to be about to exec unless inprof_fork_intend says otherwise. */
    bool announces_forks;

    bool follows_exec; /* it calls inprof_environment_update */

    uintptr_t interpreter; /* an address in its code: native frames in that file are folded away */

    bool reuses_threads; /* a native thread with a new token is running another of the runtime's */

    /* Wall mode. As `capture`, but on the sampler's own thread, for one that is blocked. That may
     * wake at any moment, so no read may fault; what was read is then thrown away. */
    bool (*capture_blocked)(inprof_capture *capture);

    /* How to tell that a blocked thread waits for the interpreter's lock: either it waits on a
     * condition whose mutex lies in this range, or this call says so. The call must be quick. */
    inprof_range lock;
    bool (*is_queued)(uintptr_t token);

    const char *wall_caveat; /* what wall mode cannot tell in this runtime, or NULL */

    /* Alloc mode. As `capture`, but from within inprof_allocation. */
    bool (*capture_allocation)(inprof_capture *capture);
    bool tells_sizes;

    /* `inprof attach` has begun or ended sampling. This is called on a thread of its own, which
     * must run no code of the program's, since it has none of its descriptors. The runtime is to
     * bring its hooks in step. */
    void (*on_change)(void);
} inprof_runtime;

/* ---- Inside `capture`: all of these are async-signal-safe ---- */

/* A function whose text the sampler has copied. A runtime may keep one for as long as it likes,
 * but must ask whether it is fresh before each use, and define it again if not. 0 is never fresh.
 */
typedef uint64_t inprof_name;

#define INPROF_MAX_NAME_SIZE 1024
#define INPROF_MAX_FILE_SIZE 3072

/* A name is fresh if it is at least this. */
INPROF_API inprof_name inprof_capture_oldest_name(const inprof_capture *capture);

/* 0 if there is no room, in which case the sample counts as lost. */
INPROF_API inprof_name inprof_capture_define(inprof_capture *capture, inprof_text name,
                                             inprof_text file, uint32_t first_line);

/* Room for one name and one file, since the handler's stack may be small. */
INPROF_API char *inprof_capture_scratch(inprof_capture *capture);

/* The same for a name that only code outside the handler can complete, with inprof_name_settle. */
INPROF_API inprof_name inprof_capture_define_provisional(inprof_capture *capture, inprof_text name,
                                                         inprof_text file, uint32_t first_line);

/* A frame that is not code, such as "(garbage collection)". Keep one of these for each, for ever.
 */
typedef struct inprof_marker {
    inprof_text text;
    inprof_name name;
} inprof_marker;
#define INPROF_MARKER(literal)                                                                     \
    { {(literal), sizeof(literal) - 1}, 0 }
INPROF_API void inprof_capture_marker(inprof_capture *capture, inprof_marker *marker);

INPROF_API void inprof_capture_frame(inprof_capture *capture, inprof_name name, uint32_t line);
INPROF_API void inprof_capture_forget_frames(inprof_capture *capture);

/* With native frames on, one of these two says where the interpreter's lie among them. The first:
 * the frames so far run within the native frame that has this address on its stack. The second: the
 * next frame is a method that is written in C, as this function. */
INPROF_API bool inprof_capture_is_native(const inprof_capture *capture);
INPROF_API void inprof_capture_entry(inprof_capture *capture, uintptr_t stack_address);
INPROF_API void inprof_capture_callee(inprof_capture *capture, uintptr_t function);

/* Whether a loaded file has code there. Only known while native frames are on. */
INPROF_API bool inprof_is_in_file(uintptr_t address);

/* `tags` may be NULL, and need only live until this returns. A blocked thread's need not. */
INPROF_API void inprof_capture_tags(inprof_capture *capture, inprof_tags *tags);

/* The interrupted instruction. */
INPROF_API uintptr_t inprof_capture_pc(const inprof_capture *capture);

/* From the interrupted stack pointer to the top of the thread's stack, all of it readable. `end`
 * equals `start` while the top is unknown, and on a stack that is not the thread's own. */
INPROF_API inprof_range inprof_capture_stack(const inprof_capture *capture);

/* Whether an address is in the thread's stack, but below the stack pointer, where nothing lasts. */
INPROF_API bool inprof_capture_is_below_stack(const inprof_capture *capture, uintptr_t address);

/* Copies memory that may not be mapped. It takes microseconds: keep it off the usual path. */
INPROF_API bool inprof_guarded_read(void *to, uintptr_t from, size_t size);

/* False if `call` returns false or faults. It needs inprof_fault_guard_install, and protects
 * nothing while the host has put another handler in the guard's place. Calls do not nest. */
INPROF_API bool inprof_capture_guarded(inprof_capture *capture,
                                       bool (*call)(inprof_capture *capture));
INPROF_API bool inprof_fault_guard_is_intact(void);

/* What inprof_thread_bind gave this thread, or 0. */
INPROF_API uintptr_t inprof_capture_token(const inprof_capture *capture);

/* The thread's own, and untouched between its samples. It may hold an earlier thread's leavings. */
INPROF_API void *inprof_capture_memory(const inprof_capture *capture);

/* Where the stack cannot be read just now, a sample can be held, on one of a few queues, with its
 * time and weight. Releasing a pile makes its samples those of the frames and tags given so far, or
 * losses unless `whole`, and forgets these. Held samples that are never released count as lost. */
#define INPROF_DEFERRED_QUEUES 2
INPROF_API void inprof_capture_defer(inprof_capture *capture, unsigned queue);
INPROF_API bool inprof_capture_has_deferred(const inprof_capture *capture, unsigned queue);
INPROF_API void inprof_capture_resolve(inprof_capture *capture, unsigned queue, bool whole);

/* ---- Inside `capture_blocked` ---- */

/* Whether the thread has not run since the capture began, so that all that was read is true. */
INPROF_API bool inprof_capture_is_still(const inprof_capture *capture);

/* Whether it is asleep in a call, and not held up by a page fault or the like. */
INPROF_API bool inprof_capture_is_asleep(const inprof_capture *capture);

INPROF_API int64_t inprof_capture_thread_id(const inprof_capture *capture);

/* Whether the function that the thread began with lies in that range. False if it cannot be told.
 */
INPROF_API bool inprof_capture_began_in(const inprof_capture *capture, inprof_range code);

/* The thread is none of the program's, or is only kept for later: it has no sample. */
INPROF_API void inprof_capture_dismiss(inprof_capture *capture);

/* ---- Allocations and tasks: anywhere but a signal handler ---- */

/* Returns whether the process is being sampled in this mode, alone or among others. */
INPROF_API bool inprof_mode_is_on(inprof_mode mode);

/* Counts down to the next allocation that is sampled. It begins zeroed, and is for one thread at a
 * time. An allocation takes off its size and a fixed cost, so both counts and bytes come out true.
 */
typedef struct inprof_countdown {
    int64_t left;
    int64_t rest;
    uint64_t random;
    uint64_t session;
} inprof_countdown;
#define INPROF_ALLOCATION_COST 512
INPROF_API void inprof_countdown_run_out(inprof_countdown *countdown, bool is_object, size_t size);

static inline void inprof_allocation(inprof_countdown *countdown, bool is_object, size_t size) {
    countdown->left -= INPROF_ALLOCATION_COST + (int64_t)size;
    if (countdown->left < 0) inprof_countdown_run_out(countdown, is_object, size);
}

/* The time for which a task has been suspended. */
typedef struct inprof_await {
    uint64_t since; /* by inprof_clock; it counts from the start of the sampling at the earliest */
    int64_t thread_id; /* that of its loop, or 0 for the calling thread */
    size_t others;     /* tasks that are suspended too: with many, short waits are sampled less */
    uint64_t deadline; /* until which it may wait for room in the ring, or 0 */
    /* Hands over its frames and tags. False if they are not whole, and the time is to be lost. */
    bool (*capture)(inprof_capture *capture, void *task);
    void *task;
} inprof_await;
INPROF_API uint64_t inprof_clock(void);
INPROF_API void inprof_await_record(const inprof_await *await);

/* ---- Completing samples: anywhere but a signal handler ---- */

/* If the calling thread holds samples, calls `complete` as the handler would call `capture`, for it
 * to release them. Costs a few nanoseconds if no thread holds any. */
INPROF_API void inprof_deferred_samples_complete(void (*complete)(inprof_capture *capture));

/* Renames the frames of the samples that have been taken, and of those to come. */
INPROF_API void inprof_name_settle(inprof_name provisional, inprof_text name, inprof_text file,
                                   uint32_t first_line);

/* Chains a handler before the host's for SIGSEGV and SIGBUS, once and for good. */
INPROF_API void inprof_fault_guard_install(void);

/* ---- Source files: anywhere but a signal handler, whether or not the process is sampled ---- */

/* Call it as early as can be. A file whose load is not reported is judged by whether it has changed
 * since the program began, and its name is taken to be relative to the present directory. */
INPROF_API void inprof_source_begin(void);

/* Reports that the runtime has just read the file at `path`, which frames will give as `name`. */
INPROF_API void inprof_source_loaded(inprof_text name, const char *path);

/* ---- Tags of tasks: anywhere but a signal handler ----
 *
 * A runtime keeps one set for each task, NULL at first, and replaces it as blocks begin and end. A
 * block is a set from inprof_tags_new. `*result` is a new reference, or NULL for no tags. These
 * fail only if memory runs out. */

INPROF_API inprof_tags *inprof_tags_retain(inprof_tags *tags);
INPROF_API bool inprof_tags_enter(inprof_tags *current, inprof_tags *block, inprof_tags **result);

/* Takes out the innermost entry of `block` and keeps the rest. Gives `current` if there is none. */
INPROF_API bool inprof_tags_leave(inprof_tags *current, const inprof_tags *block,
                                  inprof_tags **result);

/* Whether a task has yet to leave the innermost block of `earlier`, a set that it once had. */
INPROF_API bool inprof_tags_are_within(inprof_tags *current, inprof_tags *earlier);

/* These enter and leave in place, more cheaply, in a set that only the calling thread changes, and
 * only it and its signal handler read. Entering takes over the reference to `block`, even if it
 * fails. */
INPROF_API bool inprof_tags_enter_at(inprof_tags **slot, inprof_tags *block);
INPROF_API bool inprof_tags_leave_at(inprof_tags **slot, const inprof_tags *block);

/* For a generator. The first, which cannot fail, takes out `block` and all that was entered after
 * it. The second lays that part of `suspended` over `current` again. */
INPROF_API inprof_tags *inprof_tags_suspend(inprof_tags *current, const inprof_tags *block);
INPROF_API bool inprof_tags_resume(inprof_tags *current, inprof_tags *suspended,
                                   const inprof_tags *block, inprof_tags **result);

/* These give a block's tags to every thread of the process, beneath its own, and take them away.
 * The runtime enters the block in its task too, whose set before that is `current`. Leaving a block
 * that is not open does nothing. A forked child keeps the blocks of the thread that forked. */
INPROF_API bool inprof_process_tags_enter(inprof_tags *current, inprof_tags *block);
INPROF_API void inprof_process_tags_leave(const inprof_tags *block);

/* Leaves all those blocks, for a forked worker that will never return to them. */
INPROF_API void inprof_process_tags_forget(void);

/* A block with the same tags, which is entered and left apart from the original. */
INPROF_API inprof_tags *inprof_tags_copy(const inprof_tags *block);

/* Fills `out` and returns how many there are, leaving out removed keys. `tags` may be NULL. */
INPROF_API size_t inprof_tags_list(const inprof_tags *tags, inprof_tag out[INPROF_MAX_TAGS]);

/* ---- Spans: anywhere but a signal handler ----
 *
 * A span is the time between two changes of a thread's tags. Under a timer that the kernel's tick
 * drives, the sampler times them, so that each set of tags gets its true share. */

/* False unless such a timer is sampling. It costs next to nothing. */
INPROF_API bool inprof_spans_are_timed(void);

/* Call the first wherever the calling thread's tags change, and the second if it returns true.
 * `tags` are those that end, or NULL. `is_whole` is false if they may have changed unannounced.
 * inprof_tags_enter_at and inprof_tags_leave_at do this themselves. */
INPROF_API bool inprof_span_is_due(void);
INPROF_API void inprof_span_end(inprof_tags *tags, bool is_whole);

/* ---- Profiling one block: anywhere but a signal handler ---- */

typedef struct inprof_run inprof_run;

/* Starts sampling as inprof_start does or, if it is on already, notes the time. Sampling that a
 * block has started lasts until the last block has ended, on whichever thread. */
INPROF_API inprof_run *inprof_run_begin(const inprof_option *options, size_t count,
                                        const inprof_tags *tags, inprof_error *error);

/* Returns whether the sampling would end if the block ended now. */
INPROF_API bool inprof_run_will_stop(const inprof_run *run);

/* Frees `run`, and stops the sampling if nothing else keeps it on. `*profile` is the block's, or
 * NULL if something else has stopped the sampling meanwhile. */
INPROF_API bool inprof_run_end(inprof_run *run, inprof_profile **profile, inprof_error *error);

/* ---- Following children through exec: anywhere but a signal handler ---- */

/* Says where the files of lib/boot are installed. `inprof run` needs them too. */
INPROF_API void inprof_shims_set(const char *directory);

/* Call after each start, join and stop, one thread at a time. `set` is to change a variable of the
 * environment, or with a NULL `value` to remove it, so that the interpreter knows of it too. */
typedef void inprof_variable_setter(const char *name, const char *value, void *context);
INPROF_API void inprof_environment_update(inprof_variable_setter *set, void *context);

/* Whether the environment asks this process to join sampling that is under way. The second does so,
 * and if it is not asked, succeeds in doing nothing. */
INPROF_API bool inprof_should_join(void);
INPROF_API bool inprof_join(inprof_error *error);

/* ---- Sampling for `inprof attach`: anywhere but a signal handler ---- */

/* Whether the process samples or stands by, so that its threads are to be announced, named and
 * bound.
 */
INPROF_API bool inprof_wants_threads(void);

/* Samples as the child config says, for as long as whoever sent it lives and wants that. */
INPROF_API bool inprof_attach_session(const char *child_config, inprof_error *error);

/* Ends this process's sampling and standing by, and gives the signal up, for another copy of
 * inprof.
 */
INPROF_API void inprof_withdraw(void);

/* ---- The runtime's life: anywhere but a signal handler ---- */

/* Call while nothing samples. `runtime` must last for ever. */
INPROF_API void inprof_runtime_set(const inprof_runtime *runtime);

/* Runs `capture` on the calling thread while nothing samples, so that the runtime can check its
 * walker against a stack that it knows. `check` gets frames and tags, and its answer is returned.
 */
INPROF_API bool inprof_runtime_probe(bool (*check)(const inprof_sample *sample, void *context),
                                     void *context);

/* Whether sampling is on, with native frames. */
INPROF_API bool inprof_has_native_frames(void);

/* `thread_id` is the kernel's, or 0 for the calling thread. */
INPROF_API void inprof_thread_name(int64_t thread_id, inprof_text name);

/* Says which of the runtime's threads a native one is running, until sampling stops; a forked child
 * inherits it. If the runtime reuses threads, a token that differs in more than its lowest bit
 * makes the calling thread count as a new one. False if the sampler has no such thread. */
INPROF_API bool inprof_thread_bind(int64_t thread_id, uintptr_t token);

/* Visits the token of each thread that is bound. It takes no lock, so a collector may call it. */
INPROF_API void inprof_thread_tokens(void (*visit)(uintptr_t token));

/* The span of the loaded file that `address` lies in. Does not call the loader. */
INPROF_API bool inprof_module_range(uintptr_t address, inprof_range *range);

/* A thread-local word of a loaded file, which has no symbol. */
typedef struct inprof_thread_local {
    unsigned long module;
    unsigned long offset;
} inprof_thread_local;

/* Looks among those of the file that `address` lies in. False unless just one of the calling
 * thread's `fits`. The second gives the calling thread's own, and may allocate. */
INPROF_API bool inprof_thread_local_find(uintptr_t address,
                                         bool (*fits)(uintptr_t word, void *context), void *context,
                                         inprof_thread_local *found);
INPROF_API void *inprof_thread_local_address(inprof_thread_local variable);

/* Ends the sampler's own thread for a moment, around a call that minds other threads. The wait is
 * bounded. Call the second if the first returned true, in a forked child too. */
INPROF_API bool inprof_park(void);
INPROF_API void inprof_unpark(void);

typedef enum inprof_fork_intent {
    INPROF_FORK_UNKNOWN,
    INPROF_FORK_TO_EXEC,     /* the child is not sampled */
    INPROF_FORK_TO_CONTINUE, /* it is */
    INPROF_FORK_TO_SUCCEED   /* the parent will _exit, so the child takes over the output too */
} inprof_fork_intent;

/* Holds for this thread's forks, and for its children's, until the next call. */
INPROF_API void inprof_fork_intend(inprof_fork_intent intent);

/* Has each forked child call `reset` before it can be sampled. Call it once for each function. It
 * returns false if there are too many. */
INPROF_API bool inprof_fork_reset_add(void (*reset)(void));

/* Call around exec: saves what has been sampled, and leaves no signal on its way. */
INPROF_API void inprof_before_exec(void);
INPROF_API void inprof_after_failed_exec(void);

/* Ends the sampling in this process, and says why. */
INPROF_API void inprof_give_up(const char *reason);

/* The host is about to set its own action for `signal`. If that is ours, sampling ends. */
INPROF_API void inprof_before_signal_change(int signal);

/* The process is about to take `user` as its effective user id. */
INPROF_API void inprof_before_user_change(int64_t user);

/* The sampling is about to end because of a signal, such as that of Ctrl-C. */
INPROF_API void inprof_note_interrupt(void);

/* The runtime is about to tear down what `capture` reads. Children are sampled until the next. */
INPROF_API void inprof_before_teardown(void);

/* The process is ending, and exit() calls this too. `abruptly` is for _exit, after which children
 * may go on, as a daemon does. */
INPROF_API void inprof_before_exit(bool abruptly);

#ifdef __cplusplus
}
#endif
#endif
