/* Gathers what a matching is based on: which processes ran each function, and what it called.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_USAGE_H
#define INP_MATCHING_USAGE_H

#include "matching/matcher.h"

/* Reads the profiles into the matcher, but for each function's `file`, `row` and `is_doubted`.
 * Returns false if memory ran out. */
bool inp_match_usages(inp_matcher *matcher);

#endif
