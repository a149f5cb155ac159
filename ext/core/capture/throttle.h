/* Lowers a thread's rate while its samples are dear, whatever makes them so.
 * Context: the thread itself, in the signal handler or with the signal blocked. */
#ifndef INP_CAPTURE_THROTTLE_H
#define INP_CAPTURE_THROTTLE_H

#include "timers/capture/timer_signal.h"

/* While the rate is lowered, the thread's CPU time is cut into windows. One point is drawn in each,
 * and the sample there weighs the whole window. A window's length is fixed before it begins, so
 * dear and cheap code keep their true shares however they take turns.
 *
 * It begins zeroed and passes from one thread to the next, so that short threads share a budget.
 * Times are nanoseconds. */
typedef struct inp_throttle {
    uint64_t overrun;   /* Samples have cost this much more than their share. */
    uint64_t admitted;  /* This is the weight of all signals so far. */
    uint64_t window;    /* It is 0 at the full rate. */
    uint64_t position;  /* This much of the window has passed. */
    uint64_t point;     /* The window's sample is due here. */
    uint32_t suspicion; /* This many more samples are to be timed by the thread's CPU clock. */
    bool has_timed;     /* A sample has been timed. The first goes by the CPU clock. */
    uint64_t random;    /* This is the state from which the points are drawn. */
} inp_throttle;

/* These are the clocks at the start of a sample. */
typedef struct inp_stopwatch {
    uint64_t wall; /* This is the monotonic clock. */
    uint64_t cpu;  /* It is 0 unless it was read. */
} inp_stopwatch;

/* Takes the weight of a signal, and returns that of the sample which is due, or 0 if none is. */
uint64_t inp_throttle_admit(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t weight);

/* Reads the clocks at the start of a sample. */
inp_stopwatch inp_throttle_begin(const inp_throttle *throttle);

/* Ends the timing of a sample, and returns its CPU time if it was dear, and otherwise 0. */
uint64_t inp_throttle_end(inp_throttle *throttle, const inp_timer_plan *plan, inp_stopwatch start);

/* Counts what the drain thread spends on a sample. Above the default rate only the thread's own
 * delay is bounded, so there it does nothing. */
void inp_throttle_charge_drain(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t cost);

#endif
