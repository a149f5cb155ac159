/* How long each part of pushing takes. Tests of real processes change that through the private
 * variables _INPROF_PUSH_WINDOW_MS, _INPROF_PUSH_ANSWER_MS and _INPROF_PUSH_FINISH_MS. Context:
 * anywhere but a signal handler. */
#ifndef INP_PUSH_TIMING_H
#define INP_PUSH_TIMING_H

#include "os/capture/system.h"

/* A window lasts this many nanoseconds by default. */
#define INP_USUAL_WINDOW (10 * INP_SECOND)

/* This has the durations of pushing, in nanoseconds. */
typedef struct inp_push_timing {
    uint64_t window; /* A window lasts this long. */
    uint64_t answer; /* A request may take this long. */
    uint64_t finish; /* A pusher that is told to end has this long to send what is left. */
} inp_push_timing;

/* Returns the durations that the environment sets, or else the defaults, of which `finish` is one.
 */
inp_push_timing inp_push_timing_read(uint64_t finish);

/* Returns a window's length in microseconds, the unit of recordings. */
static inline int64_t inp_window_length(const inp_push_timing *timing) {
    return (int64_t)(timing->window / INP_MICROSECOND);
}

/* Returns the step in nanoseconds from which shorter waits are derived. It is a second by default.
 */
static inline uint64_t inp_push_step(const inp_push_timing *timing) {
    return timing->window / 10;
}

#endif
