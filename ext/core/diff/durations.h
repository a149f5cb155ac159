/* What the sides' durations say: whether a clock set them, or the same work took longer.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_DURATIONS_H
#define INP_DIFF_DURATIONS_H

#include "diff/comparison.h"

/* Returns the logarithm of the growth of an amount per run. */
double inp_diff_log_growth(const inp_diff *diff, double before, double after);

/* Returns the logarithm of the growth of the duration per run. */
double inp_diff_lengthening(const inp_diff *diff);

/* Returns whether both sides lasted about a whole number of seconds, as one in eight pairs of jobs
 * do. */
bool inp_diff_lasted_round_times(const inp_diff *diff);

/* Returns whether both sides kept closely to two different whole numbers of seconds, as only 2% of
 * pairs of jobs do. */
bool inp_diff_ended_by_the_clock(const inp_diff *diff);

/* This says whether the longer side is the shorter one slowed down. A server that is sampled for
 * longer has more requests, and not longer ones. */
typedef enum inp_slowdown {
    INP_SLOWDOWN_NONE,
    INP_SLOWDOWN_POSSIBLE,
    INP_SLOWDOWN_CERTAIN
} inp_slowdown;

/* Returns whether the sides' steps or phases grew with their durations. */
inp_slowdown inp_diff_slowdown(const inp_diff *diff);

#endif
