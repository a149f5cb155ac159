/* Compares two profiles function by function: see "diff" in docs/reports.md for the method.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_DIFF_H
#define INP_PROFILE_DIFF_H

#include "profile/matching.h"
#include "profile/ranking.h"

typedef struct inp_diff_side {
    const inprof_profile *profile;
    const char *name;
    double extent; /* what its amounts are divided by: seconds, or its total if `by_share` */
    double weight; /* what one of its samples usually stands for */
} inp_diff_side;

typedef struct inp_change {
    double rates[INP_SIDES];
    bool is_real; /* more than sampling noise */
} inp_change;

typedef struct inp_diff_row {
    const inprof_profile *profile; /* the later one that has the function */
    uint32_t function;
    inp_cost self[INP_SIDES], total[INP_SIDES];
    inp_change self_change, total_change;
} inp_diff_row;

/* Set each side's `profile` and `name`, and `by_share` if it is asked for. Zero the rest. */
typedef struct inp_diff {
    inp_diff_side sides[INP_SIDES];
    bool by_share; /* also set if a side has no duration */
    inp_matching matching;
    inp_column column;
    double threshold; /* that the G statistic of a real change exceeds */
    inp_buffer rows;  /* inp_diff_row, the greatest change in self first */
} inp_diff;

/* Fails if a side is empty, or if they measure different things. Free it either way. */
bool inp_diff_make(inp_diff *diff, inprof_error *error);
void inp_diff_free(inp_diff *diff);

static inline double inp_change_size(const inp_change *change) {
    double size = change->rates[INP_AFTER] - change->rates[INP_BEFORE];
    return size < 0 ? -size : size;
}

#endif
