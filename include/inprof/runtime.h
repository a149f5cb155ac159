/* How an interpreter plugs in. UNSTABLE: this header may change in any release.
 *
 * Context: each section says. */
#ifndef INPROF_RUNTIME_H
#define INPROF_RUNTIME_H

#include "inprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One sample in the making. */
typedef struct inprof_capture inprof_capture;

typedef struct inprof_runtime {
    const char *name; /* such as "cpython 3.13.1" */

    /* Runs in the signal handler, on the interrupted thread. Hands over that thread's frames, leaf
     * first, and its tags. Returns false if they are not in a state to be read: the sample then
     * counts as lost. */
    bool (*capture)(inprof_capture *capture);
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

INPROF_API void inprof_capture_frame(inprof_capture *capture, inprof_name name, uint32_t line);
INPROF_API void inprof_capture_forget_frames(inprof_capture *capture);

/* `tags` may be NULL, and need only live until this returns. */
INPROF_API void inprof_capture_tags(inprof_capture *capture, inprof_tags *tags);

typedef struct inprof_range {
    uintptr_t start;
    uintptr_t end;
} inprof_range;

/* The interrupted instruction. */
INPROF_API uintptr_t inprof_capture_pc(const inprof_capture *capture);

/* From the interrupted stack pointer to the top of the thread's stack, all of it readable. `end`
 * equals `start` while the top is unknown, and on a stack that is not the thread's own. */
INPROF_API inprof_range inprof_capture_stack(const inprof_capture *capture);

/* Copies memory that may not be mapped. It takes microseconds: keep it off the usual path. */
INPROF_API bool inprof_guarded_read(void *to, uintptr_t from, size_t size);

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

/* For a generator. The first, which cannot fail, takes out `block` and all that was entered after
 * it. The second lays that part of `suspended` over `current` again. */
INPROF_API inprof_tags *inprof_tags_suspend(inprof_tags *current, const inprof_tags *block);
INPROF_API bool inprof_tags_resume(inprof_tags *current, inprof_tags *suspended,
                                   const inprof_tags *block, inprof_tags **result);

/* A block with the same tags, which is entered and left apart from the original. */
INPROF_API inprof_tags *inprof_tags_copy(const inprof_tags *block);

/* Fills `out` and returns how many there are, leaving out removed keys. `tags` may be NULL. */
INPROF_API size_t inprof_tags_list(const inprof_tags *tags, inprof_tag out[INPROF_MAX_TAGS]);

/* ---- Profiling one block: anywhere but a signal handler ---- */

typedef struct inprof_run inprof_run;

/* Starts sampling as inprof_start does or, if it is on already, notes the time. */
INPROF_API inprof_run *inprof_run_begin(const inprof_option *options, size_t count,
                                        const inprof_tags *tags, inprof_error *error);

/* Frees `run`, and stops the sampling if that began it. `*profile` is the block's, or NULL if
 * something else has stopped the sampling meanwhile. */
INPROF_API bool inprof_run_end(inprof_run *run, inprof_profile **profile, inprof_error *error);

/* ---- The runtime's life: anywhere but a signal handler ---- */

/* Call while nothing samples. `runtime` must last for ever. */
INPROF_API void inprof_runtime_set(const inprof_runtime *runtime);

/* Runs `capture` on the calling thread while nothing samples, so that the runtime can check its
 * walker against a stack that it knows. `check` gets frames and tags, and its answer is returned.
 */
INPROF_API bool inprof_runtime_probe(bool (*check)(const inprof_sample *sample, void *context),
                                     void *context);

/* `thread_id` is the kernel's, or 0 for the calling thread. */
INPROF_API void inprof_thread_name(int64_t thread_id, inprof_text name);

/* The span of the loaded file that `address` lies in. Does not call the loader. */
INPROF_API bool inprof_module_range(uintptr_t address, inprof_range *range);

/* Ends the sampler's own thread for a moment, around a call that minds other threads. The wait is
 * bounded. Call the second if the first returned true, in a forked child too. */
INPROF_API bool inprof_park(void);
INPROF_API void inprof_unpark(void);

/* While set, a child that this thread forks is about to exec, and is not sampled. */
INPROF_API void inprof_forks_will_exec(bool will);

/* Call around exec: saves what has been sampled, and leaves no signal on its way. */
INPROF_API void inprof_before_exec(void);
INPROF_API void inprof_after_failed_exec(void);

/* The host is about to set its own action for `signal`. If that is ours, sampling ends. */
INPROF_API void inprof_before_signal_change(int signal);

/* The process is ending. `abruptly` is for _exit, after which children may go on, as a daemon does.
 * exit() calls this too, but a runtime must do so before it tears down what `capture` reads. */
INPROF_API void inprof_before_exit(bool abruptly);

#ifdef __cplusplus
}
#endif
#endif
