/* Tells whether two profiles are of the same work, or of the same load for some time. A job that
 * grew three times dearer has the counts and the durations of a server that was sampled for three
 * times as long, so counts alone cannot tell.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_BASIS_H
#define INP_DIFF_BASIS_H

#include "diff/comparison.h"

/* Sets `basis` and `basis_reason`, and leaves the verdicts as they are on that basis. */
void inp_diff_choose_basis(inp_diff *diff);

/* Returns whether both sides worked and waited by turns at one pace, as a server under one load
 * does. */
bool inp_diff_is_steady(const inp_diff *diff);

/* Returns whether the sides may be those of a server, which has a start-up. */
bool inp_diff_may_have_start_up(const inp_diff *diff);

/* Judges per second or as shares, but counts a change as real only if it is real per run too. These
 * are the verdicts when the basis is unknown. */
void inp_diff_judge_on_both(inp_diff *diff);

/* Judges a comparison whose basis is in doubt as that of a load, and returns it, or its `rest` if
 * it has one. */
inp_diff *inp_diff_judge_as_load(inp_diff *diff);

#endif
