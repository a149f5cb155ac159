/* Pairs the functions of two revisions of a file. A function with a unique name pairs by that, and
 * is an anchor: it shows how far the lines around it have moved. The others pair within the hunk
 * that follows an anchor, as alignment.c decides.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_LINES_H
#define INP_MATCHING_LINES_H

#include "matching/alignment.h"

/* Sets each `partner` in two revisions, or `is_doubted` where that cannot be determined. Returns
 * false if memory ran out. */
bool inp_match_lines(const inp_matcher *matcher, const inp_match_revision revisions[2]);

#endif
