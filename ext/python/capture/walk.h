/* Walks a thread's frames. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_WALK_H
#define INP_PYTHON_CAPTURE_WALK_H

#include "capture/copies.h"

/* This is what a walk has found. */
typedef enum inp_chain {
    INP_CHAIN_BROKEN, /* the frames do not add up to one whole stack */
    INP_CHAIN_WHOLE,
    INP_CHAIN_SWITCHED_OUT /* they are those of a greenlet that the thread is leaving */
} inp_chain;

/* Hands over the frames of the thread that has that state. */
inp_chain inp_walk(inprof_capture *capture, inp_copies *from, uintptr_t thread_state);

/* Hands over the one frame of a generator or a coroutine that cannot be resumed meanwhile. False if
 * it could not be named. */
bool inp_walk_suspended(inprof_capture *capture, uintptr_t generator);

#endif
