/* How long each part of pushing takes. Tests of real processes change that through the private
 * variables _INPROF_PUSH_WINDOW_MS, _INPROF_PUSH_ANSWER_MS and _INPROF_PUSH_FINISH_MS.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_TIMING_H
#define INP_PUSH_TIMING_H

#include "os/capture/system.h"

#define INP_USUAL_WINDOW (10 * INP_SECOND)

/* All are nanoseconds. */
typedef struct inp_push_timing {
    uint64_t window;
    uint64_t answer; /* for a request, from its start */
    uint64_t finish; /* for what is left at the end */
} inp_push_timing;

/* Reads the environment. `finish` is the caller's usual time for that. */
inp_push_timing inp_push_timing_read(uint64_t finish);

/* Recordings count in microseconds. */
static inline int64_t inp_window_length(const inp_push_timing *timing) {
    return (int64_t)(timing->window / INP_MICROSECOND);
}

/* The unit of the shorter waits, which is usually a second. */
static inline uint64_t inp_push_step(const inp_push_timing *timing) {
    return timing->window / 10;
}

#endif
