/* Gathers the frames and tags of a sample. inprof/runtime.h declares the calls that a runtime
 * makes. Context: any, a signal handler included. */
#ifndef INP_CAPTURE_CAPTURE_H
#define INP_CAPTURE_CAPTURE_H

#include "capture/capture_state.h"

/* Puts a stack that was too deep in order, with a marker between its two ends, and adds the tags
 * that every thread has. Returns how many frames there are now. */
uint32_t inp_capture_finish(inprof_capture *capture);

#endif
