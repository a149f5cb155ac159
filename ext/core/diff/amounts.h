/* Adds up each side's samples by function and by tag.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_AMOUNTS_H
#define INP_DIFF_AMOUNTS_H

#include "diff/comparison.h"

/* Fills in the sides' weights, and the costs of the whole, the rows and the groups. Returns false
 * if memory ran out. */
bool inp_diff_add_amounts(inp_diff *diff);

#endif
