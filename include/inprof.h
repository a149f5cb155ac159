/* Starting and stopping the sampler, and tagging what it sees. examples/embed.c is a whole program.
 *
 * Context: any thread, never a signal handler. */
#ifndef INPROF_H
#define INPROF_H

#include "inprof/profile.h"

#ifdef __cplusplus
extern "C" {
#endif

#define INPROF_MAX_TAGS 32
#define INPROF_MAX_TAG_SIZE 1024

/* ---- Tags ---- */

/* An immutable set of tags, with a count of references. */
typedef struct inprof_tags inprof_tags;

/* Copies the text. An empty value removes its key from the enclosing tags. Excess is dropped or
 * cut, and counted; invalid UTF-8 is repaired. Only a reserved key is an error. */
INPROF_API inprof_tags *inprof_tags_new(const inprof_tag *tags, size_t count, inprof_error *error);
INPROF_API void inprof_tags_release(inprof_tags *tags);

/* Lays `tags` over the calling thread's until they are popped, which may be out of order. Popping
 * tags that are not pushed does nothing. Both fail only if memory runs out. */
INPROF_API bool inprof_tags_push(inprof_tags *tags);
INPROF_API bool inprof_tags_pop(const inprof_tags *tags);

/* The same two, but every other thread of the process has the tags meanwhile too, beneath its own.
 * Where threads have pushed different values for one key, the others have none for it. */
INPROF_API bool inprof_tags_push_process(inprof_tags *tags);
INPROF_API bool inprof_tags_pop_process(const inprof_tags *tags);

/* ---- Sampling ---- */

/* An option's value is as in its INPROF_* variable, which it overrides. `tags`, unless NULL, are
 * the whole process's, and take the place of the option of that name. */
INPROF_API bool inprof_start(const inprof_option *options, size_t count, const inprof_tags *tags,
                             inprof_error *error);

/* Ends sampling and completes the output. Unless `profile` is NULL it receives the profile, for
 * the caller to free, or NULL if nothing was running. Fails only if the recording cannot be read
 * back: an output file that cannot be written is reported on stderr, and its parts are kept. */
INPROF_API bool inprof_stop(inprof_profile **profile, inprof_error *error);

INPROF_API bool inprof_running(void);

/* The profile from `since` (nanoseconds since the Unix epoch, or 0) until now. Sampling goes on. */
INPROF_API inprof_profile *inprof_snapshot(int64_t since, inprof_error *error);

/* This process's figures for the sampling under way, or else for the last. */
INPROF_API void inprof_stats(inprof_stat_visitor *visit, void *context);

/* Has the calling thread sampled from now on, without waiting for the sampler to find it. Costs a
 * few nanoseconds after the first time. inprof_tags_push calls it. */
INPROF_API void inprof_thread_announce(void);

#ifdef __cplusplus
}
#endif
#endif
