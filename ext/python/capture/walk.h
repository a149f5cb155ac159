/* Walks a thread's frames. Context: the signal handler, on that thread. */
#ifndef INP_PYTHON_CAPTURE_WALK_H
#define INP_PYTHON_CAPTURE_WALK_H

#include "inprof/runtime.h"

/* False if the frames do not add up to one whole stack. */
bool inp_walk(inprof_capture *capture, uintptr_t thread_state);

#endif
