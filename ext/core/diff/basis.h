/* Tells whether two profiles are of the same work, or of the same load for some time. A job that
 * grew three times dearer has the counts and the durations of a server that was sampled for three
 * times as long, so counts alone cannot tell.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_BASIS_H
#define INP_DIFF_BASIS_H

#include "diff/comparison.h"

/* diff_basis.c. Sets `basis` and `basis_reason`, and leaves the verdicts those of that basis. */
void inp_diff_choose_basis(inp_diff *diff);

/* Whether both sides worked and waited by turns at one pace, as a server under one load does. */
bool inp_diff_is_steady(const inp_diff *diff);

/* Whether the sides may be those of a server, which has a start-up. */
bool inp_diff_may_have_start_up(const inp_diff *diff);

/* The same per second or as shares, where only what is as real per run counts as real. These are
 * the verdicts of a diff whose basis cannot be told. */
void inp_diff_judge_on_both(inp_diff *diff);

/* For a diff whose basis is in doubt: the one that has the verdicts for a load, and not for a job.
 */
inp_diff *inp_diff_judge_as_load(inp_diff *diff);

#endif
