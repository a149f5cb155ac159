/* Looks the tags up in a thread's contextvars.Context. Context: the signal handler. */
#ifndef INP_PYTHON_CAPTURE_CONTEXT_H
#define INP_PYTHON_CAPTURE_CONTEXT_H

#include "inprof/runtime.h"

/* `*tags` is NULL if there are none. False if the context is half built. */
bool inp_context_tags(uintptr_t thread_state, inprof_tags **tags);

#endif
