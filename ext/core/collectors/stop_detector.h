/* Tells how long the whole process has stood still: by SIGSTOP, a debugger, a frozen cgroup or a
 * paused machine. The caller stands still with it, so that is the part of its lateness which it
 * spent neither on a core nor in the queue for one. Context: the drain thread. */
#ifndef INP_COLLECTORS_STOP_DETECTOR_H
#define INP_COLLECTORS_STOP_DETECTOR_H

#include <stdint.h>

/* This is the detector's memory. It begins zeroed, and its times are nanoseconds. */
typedef struct inp_stop_detector {
    uint64_t busy;    /* This is the caller's time on a core and in the queue for one. */
    uint64_t read_at; /* This is when that was read, on the monotonic clock. */
} inp_stop_detector;

/* Returns the length of a stop since the last call, or 0. The caller should have been back by
 * `due`. */
uint64_t inp_stop_detect(inp_stop_detector *self, uint64_t due, uint64_t now);

#endif
