/* Compares two profiles: see docs/diff.md for the method. Including this file gives the result's
 * types too, and the functions that judge it again. Context: anywhere but a signal handler. */
#ifndef INP_DIFF_DIFF_H
#define INP_DIFF_DIFF_H

#include "diff/basis.h"
#include "diff/significance.h"

/* Makes the comparison. It fails if a side is empty, if the sides measure different things, or if
 * they lack what the basis needs. Free it either way. */
bool inp_diff_make(inp_diff *diff, inprof_error *error);

/* Frees the comparison's memory, but not the profiles that it was given. */
void inp_diff_free(inp_diff *diff);

#endif
