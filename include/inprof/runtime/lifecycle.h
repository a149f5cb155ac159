/* How a runtime profiles a block, and tells of forks, exec and exit. UNSTABLE: see
 * inprof/runtime.h.
 *
 * Context: anywhere but a signal handler. What may need much stack runs on one of inprof's own, so
 * these calls need little of the caller's. */
#ifndef INPROF_RUNTIME_LIFECYCLE_H
#define INPROF_RUNTIME_LIFECYCLE_H

#include "inprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Profiling one block ---- */

/* This is a block that is being profiled. */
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

/* ---- Following children through exec ---- */

/* Says where the files of lib/boot are installed. `inprof run` needs them too. */
INPROF_API void inprof_shims_set(const char *directory);

/* Changes a variable of the environment, or with a NULL `value` removes it, in such a way that the
 * interpreter knows of it too. */
typedef void inprof_variable_setter(const char *name, const char *value, void *context);

/* Has `set` give the environment what children need to join the sampling, or take that out. Call it
 * after each start, join, stop and change of user, one thread at a time. */
INPROF_API void inprof_environment_update(inprof_variable_setter *set, void *context);

/* Returns whether the environment asks this process to join sampling that is under way. */
INPROF_API bool inprof_should_join(void);

/* Joins that sampling. If the process is not asked to, this succeeds in doing nothing. */
INPROF_API bool inprof_join(inprof_error *error);

/* ---- Sampling for `inprof attach` ---- */

/* Returns whether the process samples or stands by, so that its threads are to be announced, named
 * and bound. */
INPROF_API bool inprof_wants_threads(void);

/* Samples as the child config says, for as long as whoever sent it lives and wants that. */
INPROF_API bool inprof_attach_session(const char *child_config, inprof_error *error);

/* Ends this process's sampling and standing by, and gives the signal up, for another copy of
 * inprof.
 */
INPROF_API void inprof_withdraw(void);

/* ---- Forks, exec and exit ---- */

/* Ends inprof's own threads for a moment, around a call that minds other threads. The wait is
 * bounded. It returns whether inprof_unpark must be called afterwards, in a forked child too. */
INPROF_API bool inprof_park(void);

/* Starts inprof's own threads again. */
INPROF_API void inprof_unpark(void);

/* This says what a forked child is going to do. */
typedef enum inprof_fork_intent {
    INPROF_FORK_UNKNOWN,     /* The runtime's `announces_forks` decides. */
    INPROF_FORK_TO_EXEC,     /* The child is not sampled. */
    INPROF_FORK_TO_CONTINUE, /* The child is sampled. */
    INPROF_FORK_TO_SUCCEED   /* The parent will _exit, so the child takes over the output too. */
} inprof_fork_intent;

/* Sets the intent of this thread's forks, and of its children's, until the next call. */
INPROF_API void inprof_fork_intend(inprof_fork_intent intent);

/* Has each forked child call `reset` before it can be sampled. Call it once for each function. It
 * returns false if there are too many. */
INPROF_API bool inprof_fork_reset_add(void (*reset)(void));

/* Saves what has been sampled, and leaves no signal on its way. Call it just before exec. */
INPROF_API void inprof_before_exec(void);

/* Goes on sampling after an exec that has failed. */
INPROF_API void inprof_after_failed_exec(void);

/* Ends the sampling in this process, and says why. */
INPROF_API void inprof_give_up(const char *reason);

/* Says that the host is about to set its own action for `signal`. If that is inprof's, sampling
 * ends. */
INPROF_API void inprof_before_signal_change(int signal);

/* Says that the process is about to take `user` as its effective user id. */
INPROF_API void inprof_before_user_change(int64_t user);

/* Says that the sampling is about to end because of a signal, such as that of Ctrl-C. */
INPROF_API void inprof_note_interrupt(void);

/* Says that the runtime is about to tear down what `capture` reads. Children are sampled until
 * inprof_before_exit. */
INPROF_API void inprof_before_teardown(void);

/* Completes the output, because the process is ending. exit() calls this too. `abruptly` is for
 * _exit, after which children may go on, as a daemon does. */
INPROF_API void inprof_before_exit(bool abruptly);

#ifdef __cplusplus
}
#endif
#endif
