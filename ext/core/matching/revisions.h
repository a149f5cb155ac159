/* Sorts what the processes ran of each file into revisions, and gives rows to their functions.
 * Within a revision, a name and a line are a function. Between two, lines.c decides.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_REVISIONS_H
#define INP_MATCHING_REVISIONS_H

#include "matching/matcher.h"

/* Sets the `row` of each sampled function. Returns false if memory ran out. */
bool inp_match_revisions(inp_matcher *matcher);

#endif
