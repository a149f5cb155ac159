/* Learns from the samples' times how unevenly each amount comes, and when it ends. A rare request
 * of 300 ms gives 30 samples at once, which tell no more of a server's load than one does.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_TIMES_H
#define INP_DIFF_TIMES_H

#include "diff/comparison.h"

/* Fills in each `burst`, `first`, `last`, `presence` and `steps`, if the samples have times.
 * `group_of` maps each side's tags to groups. Returns false if memory ran out. */
bool inp_diff_add_times(inp_diff *diff, const inp_table group_of[INP_SIDES]);

#endif
