/* What the sides' durations say: whether a clock set them, or the same work took longer.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_DURATIONS_H
#define INP_DIFF_DURATIONS_H

#include "diff/comparison.h"

/* diff_durations.c. The logarithm of how much an amount grew from run to run. */
double inp_diff_log_growth(const inp_diff *diff, double before, double after);

/* The same for the duration. */
double inp_diff_lengthening(const inp_diff *diff);

/* Whether both sides lasted about a whole number of seconds, as one in eight pairs of jobs do. */
bool inp_diff_lasted_round_times(const inp_diff *diff);

/* Whether they kept to two such times closely, as only 2% of pairs of jobs do. */
bool inp_diff_ended_by_the_clock(const inp_diff *diff);

/* Whether the longer side is the shorter one slowed down. A server that is sampled for longer has
 * more requests, and not longer ones. */
typedef enum inp_slowdown {
    INP_SLOWDOWN_NONE,
    INP_SLOWDOWN_POSSIBLE,
    INP_SLOWDOWN_CERTAIN
} inp_slowdown;
inp_slowdown inp_diff_slowdown(const inp_diff *diff);

#endif
