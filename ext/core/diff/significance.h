/* Tells real changes from noise. report/html/page/significance.js makes the same test.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_SIGNIFICANCE_H
#define INP_DIFF_SIGNIFICANCE_H

#include "diff/comparison.h"

/* A function whose G statistic is above this has changed, and how much more has no say in what the
 * functions agree on. So one dear function cannot outvote the others. */
#define INP_MOST_MISFIT 9.0

/* Returns the G statistic of a change: how far its counts are from having grown by `factor` on that
 * basis. */
double inp_diff_statistic(const inp_diff *diff, inp_basis basis, const inp_change *change,
                          double factor);

/* Returns a bound on the chance that noise alone gives such a statistic. */
double inp_diff_p_value(double statistic);

/* Returns how badly `factor` fits the functions: the sum of the statistics of their self amounts,
 * each capped at INP_MOST_MISFIT. */
double inp_diff_misfit(const inp_diff *diff, inp_basis basis, double factor);

/* Sets every verdict for that basis, and sorts the rows and the groups. */
void inp_diff_judge(inp_diff *diff, inp_basis basis);

/* Returns whether no function has changed otherwise than the whole has. */
bool inp_diff_has_one_factor(const inp_diff *diff);

#endif
