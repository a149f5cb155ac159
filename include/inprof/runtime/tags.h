/* How a runtime keeps the tags of its tasks. UNSTABLE: see inprof/runtime.h.
 *
 * Context: anywhere but a signal handler. */
#ifndef INPROF_RUNTIME_TAGS_H
#define INPROF_RUNTIME_TAGS_H

#include "inprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tags of tasks ----
 *
 * A runtime keeps one set for each task, NULL at first, and replaces it as blocks begin and end. A
 * block is a set from inprof_tags_new. `*result` is a new reference, or NULL for no tags. These
 * fail only if memory runs out. */

/* Adds a reference to `tags`, which may be NULL, and returns them. */
INPROF_API inprof_tags *inprof_tags_retain(inprof_tags *tags);

/* Lays `block` over `current`. */
INPROF_API bool inprof_tags_enter(inprof_tags *current, inprof_tags *block, inprof_tags **result);

/* Takes out the innermost entry of `block` and keeps the rest. Gives `current` if there is none. */
INPROF_API bool inprof_tags_leave(inprof_tags *current, const inprof_tags *block,
                                  inprof_tags **result);

/* Returns whether a task has yet to leave the innermost block of `earlier`, a set that it once had.
 */
INPROF_API bool inprof_tags_are_within(inprof_tags *current, inprof_tags *earlier);

/* Enters a block in place, which is cheaper. Only the calling thread may change the set, and only
 * it and its signal handler may read it. This takes over the reference to `block`, even if it
 * fails. */
INPROF_API bool inprof_tags_enter_at(inprof_tags **slot, inprof_tags *block);

/* Leaves a block in place, in a set such as inprof_tags_enter_at needs. */
INPROF_API bool inprof_tags_leave_at(inprof_tags **slot, const inprof_tags *block);

/* Returns the set without `block` and all that was entered after it, as when a generator yields. It
 * cannot fail. */
INPROF_API inprof_tags *inprof_tags_suspend(inprof_tags *current, const inprof_tags *block);

/* Lays the part of `suspended` that inprof_tags_suspend took out over `current`. */
INPROF_API bool inprof_tags_resume(inprof_tags *current, inprof_tags *suspended,
                                   const inprof_tags *block, inprof_tags **result);

/* Gives a block's tags to every thread of the process, beneath its own. The runtime enters the
 * block in its task too, whose set before that is `current`. A forked child keeps the blocks of the
 * thread that forked. */
INPROF_API bool inprof_process_tags_enter(inprof_tags *current, inprof_tags *block);

/* Takes a block's tags away from the other threads. It does nothing if the block is not open. */
INPROF_API void inprof_process_tags_leave(const inprof_tags *block);

/* Leaves all of the process's blocks, for a forked worker that will never return to them. */
INPROF_API void inprof_process_tags_forget(void);

/* Returns a block with the same tags, which is entered and left apart from the original. */
INPROF_API inprof_tags *inprof_tags_copy(const inprof_tags *block);

/* Fills `out` and returns how many there are, leaving out removed keys. `tags` may be NULL. */
INPROF_API size_t inprof_tags_list(const inprof_tags *tags, inprof_tag out[INPROF_MAX_TAGS]);

/* ---- Spans ----
 *
 * A span is the time between two changes of a thread's tags. Under a timer that the kernel's tick
 * drives, the sampler times them, so that each set of tags gets its true share. */

/* Returns whether such a timer is sampling. It costs next to nothing. */
INPROF_API bool inprof_spans_are_timed(void);

/* Returns whether the span under way must be ended. Call it wherever the calling thread's tags
 * change, except through inprof_tags_enter_at and inprof_tags_leave_at, which do so themselves. */
INPROF_API bool inprof_span_is_due(void);

/* Ends the span. `tags` are those that it had, or NULL. `is_whole` is false if they may have
 * changed unannounced. */
INPROF_API void inprof_span_end(inprof_tags *tags, bool is_whole);

#ifdef __cplusplus
}
#endif
#endif
