/* Learns from the samples' times how unevenly each amount comes, and when it ends. A rare request
 * of 300 ms gives 30 samples at once, which tell no more of a server's load than one does.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_TIMES_H
#define INP_DIFF_TIMES_H

#include "diff/comparison.h"

/* diff_times.c. Fills in each `burst`, `first`, `last`, `presence` and `steps`, where the samples
 * have times. `group_of` gives the group of each pair of each side's tag sets. False if memory ran
 * out. */
bool inp_diff_add_times(inp_diff *diff, const inp_table group_of[INP_SIDES]);

#endif
