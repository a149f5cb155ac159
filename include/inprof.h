/* Starting and stopping the sampler, and tagging what it sees. examples/embed.c is a whole program.
 *
 * Context: any thread, never a signal handler. */
#ifndef INPROF_H
#define INPROF_H

#include "inprof/profile.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A set holds this many tags at most. */
#define INPROF_MAX_TAGS 32

/* A key or a value is cut to this many bytes. */
#define INPROF_MAX_TAG_SIZE 1024

/* ---- Tags ---- */

/* This is an immutable set of tags, with a count of references. */
typedef struct inprof_tags inprof_tags;

/* Returns a set with a copy of the tags. An empty value removes its key from the enclosing tags.
 * Excess is dropped or cut, and counted, and invalid UTF-8 is repaired. Only a reserved key is an
 * error. */
INPROF_API inprof_tags *inprof_tags_new(const inprof_tag *tags, size_t count, inprof_error *error);

/* Drops a reference to `tags`, which may be NULL. */
INPROF_API void inprof_tags_release(inprof_tags *tags);

/* Lays `tags` over the calling thread's until they are popped. It fails only if memory runs out. */
INPROF_API bool inprof_tags_push(inprof_tags *tags);

/* Takes `tags` off again, which may be out of order. It does nothing if they are not pushed, and
 * fails only if memory runs out. */
INPROF_API bool inprof_tags_pop(const inprof_tags *tags);

/* Does as inprof_tags_push, but every other thread of the process has the tags meanwhile too,
 * beneath its own. Where threads have pushed different values for one key, the others have none for
 * it. */
INPROF_API bool inprof_tags_push_process(inprof_tags *tags);

/* Undoes inprof_tags_push_process. */
INPROF_API bool inprof_tags_pop_process(const inprof_tags *tags);

/* ---- Sampling ---- */

/* Starts sampling. An option's value is as in its INPROF_* variable, which it overrides. `tags`,
 * unless NULL, are the whole process's, and take the place of the option of that name. */
INPROF_API bool inprof_start(const inprof_option *options, size_t count, const inprof_tags *tags,
                             inprof_error *error);

/* Ends sampling and completes the output. Unless `profile` is NULL it receives the profile, for
 * the caller to free, or NULL if nothing was running. Fails only if the recording cannot be read
 * back: an output file that cannot be written is reported on stderr, and its parts are kept. */
INPROF_API bool inprof_stop(inprof_profile **profile, inprof_error *error);

/* Returns whether this process is being sampled. */
INPROF_API bool inprof_running(void);

/* Returns the profile from `since` (nanoseconds since the Unix epoch, or 0) until now, for the
 * caller to free. Sampling goes on. */
INPROF_API inprof_profile *inprof_snapshot(int64_t since, inprof_error *error);

/* Visits this process's figures for the sampling under way, or else for the last. */
INPROF_API void inprof_stats(inprof_stat_visitor *visit, void *context);

/* Has the calling thread sampled from now on, without waiting for the sampler to find it. Costs a
 * few nanoseconds after the first time. inprof_tags_push calls it. */
INPROF_API void inprof_thread_announce(void);

#ifdef __cplusplus
}
#endif
#endif
