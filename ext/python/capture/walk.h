/* Walks a thread's frames. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_WALK_H
#define INP_PYTHON_CAPTURE_WALK_H

#include "capture/copies.h"

/* False if the frames do not add up to one whole stack. */
bool inp_walk(inprof_capture *capture, inp_copies *from, uintptr_t thread_state);

/* Hands over the one frame of a generator or a coroutine that cannot be resumed meanwhile. */
void inp_walk_suspended(inprof_capture *capture, uintptr_t generator);

#endif
