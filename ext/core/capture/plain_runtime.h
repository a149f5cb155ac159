/* The runtime of a program without an interpreter: no frames, and the tags of inprof_tags_push.
 * Context: the signal handler reads the key; tags/thread_tags.c sets it. */
#ifndef INP_CAPTURE_PLAIN_RUNTIME_H
#define INP_CAPTURE_PLAIN_RUNTIME_H

#include <pthread.h>
#include <stdatomic.h>

#include "inprof/runtime.h"

extern pthread_key_t inp_thread_tags_key;
extern atomic_bool inp_thread_tags_key_exists;
extern const inprof_runtime inp_plain_runtime;

#endif
