/* Tells real changes from noise. report/html/page/changes.js makes the same test.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_SIGNIFICANCE_H
#define INP_DIFF_SIGNIFICANCE_H

#include "diff/comparison.h"

/* A function whose G statistic is above this has changed, and how much more has no say in what the
 * functions agree on. So one dear function cannot outvote the others. */
#define INP_MOST_MISFIT 9.0

/* diff_noise.c. How far the counts are from having grown by `factor`, on a basis. */
double inp_diff_statistic(const inp_diff *diff, inp_basis basis, const inp_change *change,
                          double factor);

/* The sum of that over the functions' own amounts, each up to INP_MOST_MISFIT. */
double inp_diff_misfit(const inp_diff *diff, inp_basis basis, double factor);

/* Gives all verdicts anew on that basis, and orders the rows. */
void inp_diff_judge(inp_diff *diff, inp_basis basis);

/* Whether no function has changed otherwise than the whole has. */
bool inp_diff_has_one_factor(const inp_diff *diff);

#endif
