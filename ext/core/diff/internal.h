/* The steps of a comparison, which diff.c takes in order. Context: anywhere but a signal handler.
 */
#ifndef INP_DIFF_INTERNAL_H
#define INP_DIFF_INTERNAL_H

#include "diff/diff.h"

/* A function whose G statistic is above this has changed, and how much more has no say in what the
 * functions agree on. So one dear function cannot outvote the others. */
#define INP_MOST_MISFIT 9.0

/* A process that works for more than this share of its time has none to spare. */
#define INP_BUSY_SHARE 0.8

/* diff_amounts.c. Fills in the sides' weights, and the costs of the whole, the rows and the groups.
 * False if memory ran out. */
bool inp_diff_add_amounts(inp_diff *diff);

/* diff_times.c. Fills in each `burst`, `first`, `last`, `presence` and `steps`, where the samples
 * have times. `group_of` gives the group of each pair of each side's tag sets. False if memory ran
 * out. */
bool inp_diff_add_times(inp_diff *diff, const inp_table group_of[INP_SIDES]);

/* diff_noise.c. How far the counts are from having grown by `factor`, on a basis. */
double inp_diff_statistic(const inp_diff *diff, inp_basis basis, const inp_change *change,
                          double factor);

/* The sum of that over the functions' own amounts, each up to INP_MOST_MISFIT. */
double inp_diff_misfit(const inp_diff *diff, inp_basis basis, double factor);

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

/* diff_basis.c. Sets `basis` and `basis_reason`, and leaves the verdicts those of that basis. */
void inp_diff_choose_basis(inp_diff *diff);

/* Whether both sides worked and waited by turns at one pace, as a server under one load does. */
bool inp_diff_is_steady(const inp_diff *diff);

/* Whether the sides may be those of a server, which has a start-up. */
bool inp_diff_may_have_start_up(const inp_diff *diff);

#endif
