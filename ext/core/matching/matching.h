/* Decides which functions of two profiles are the same, and gives each a row: see
 * docs/diff.md. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_MATCHING_H
#define INP_MATCHING_MATCHING_H

#include "matching/sides.h"
#include "profile/model.h"

/* A matching gives one row to functions that are the same, whichever side they are on. */
typedef struct inp_matching {
    uint32_t *row_of[INP_SIDES]; /* This has the row of each function of each side. */
    uint32_t row_count;
    /* This is set for each row whose function on the other side cannot be determined. */
    bool *is_unsure;
} inp_matching;

/* Fills a zeroed `matching`. With NULL for `after`, it matches the releases that `before` merges.
 * Returns false if memory ran out. Free it either way. */
bool inp_matching_make(inp_matching *matching, const inprof_profile *before,
                       const inprof_profile *after);

/* Frees the matching's memory, and leaves it zeroed. */
void inp_matching_free(inp_matching *matching);

#endif
