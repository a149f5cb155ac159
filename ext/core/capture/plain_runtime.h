/* The runtime of a program without an interpreter. It has no frames, and its tags are those of
 * inprof_tags_push.
 * Context: the signal handler reads the key, and tags/thread_tags.c sets it. */
#ifndef INP_CAPTURE_PLAIN_RUNTIME_H
#define INP_CAPTURE_PLAIN_RUNTIME_H

#include <pthread.h>
#include <stdatomic.h>

#include "inprof/runtime.h"

/* Each thread keeps its tags under this key. */
extern pthread_key_t inp_thread_tags_key;

/* This is set once the key has been created. */
extern atomic_bool inp_thread_tags_key_exists;

/* This is the runtime that serves until a binding sets another. */
extern const inprof_runtime inp_plain_runtime;

#endif
