/* Decides which functions of two profiles are the same, and gives each a row: see
 * docs/diff.md. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_MATCHING_H
#define INP_MATCHING_MATCHING_H

#include "profile/model.h"

/* The two sides of a comparison. */
enum { INP_BEFORE, INP_AFTER, INP_SIDES };

/* Functions that are the same have one row, whichever side they are on. */
typedef struct inp_matching {
    uint32_t *row_of[INP_SIDES]; /* for each of the side's functions, below `row_count` */
    uint32_t row_count;
    bool *is_unsure; /* for each row: which function of the other side it is cannot be told */
} inp_matching;

/* Fills a zeroed `matching`. With NULL for `after`, it matches the releases that `before` merges.
 * False if memory ran out. Free it either way. */
bool inp_matching_make(inp_matching *matching, const inprof_profile *before,
                       const inprof_profile *after);

/* Leaves it zeroed. */
void inp_matching_free(inp_matching *matching);

#endif
