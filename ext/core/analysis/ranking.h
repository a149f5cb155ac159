/* Self and total amounts for each function or line. A ranking can be made again and again, each
 * time at a cost that follows the stacks of its sites alone. Context: anywhere but a signal
 * handler; one thread at a time for each ranking. */
#ifndef INP_ANALYSIS_RANKING_H
#define INP_ANALYSIS_RANKING_H

#include "analysis/breakdown.h"

typedef struct inp_cost {
    int64_t value;
    int64_t samples;
    double squares; /* the sum of each sample's value squared, those of one site taken as equal */
} inp_cost;

typedef struct inp_row_breakdowns {
    inp_breakdown self, total;
} inp_row_breakdowns;

typedef struct inp_row {
    uint32_t function;
    uint32_t line; /* 0 unless `by_line` */
    inp_cost self;
    inp_cost total;      /* recursion counts once */
    uint32_t breakdowns; /* its index in the ranking's */
} inp_row;

/* Set the fields above `rows`, and zero the rest. */
typedef struct inp_ranking {
    const inprof_profile *profile;
    inp_sample_type type;
    bool by_line;
    bool by_total;
    bool has_breakdowns;
    bool skips_fileless;      /* a function without a file gives its time to its caller */
    const uint32_t *stand_in; /* unless NULL, for each function the one that it counts as */

    inp_buffer rows;       /* inp_row, by self and then by total, or the other way if `by_total` */
    inp_buffer breakdowns; /* inp_row_breakdowns, if `has_breakdowns` */
    inp_breakdown *node_breakdowns;
    inp_table keys;
    struct inp_ranked_node *nodes;
    struct inp_ranking_key *key_states;
} inp_ranking;

/* Replaces the rows. False if memory ran out. */
bool inp_ranking_make(inp_ranking *ranking, inp_site_list sites);
void inp_ranking_free(inp_ranking *ranking);

static inline const inp_row_breakdowns *inp_breakdowns_of(const inp_ranking *ranking,
                                                          const inp_row *row) {
    return INP_ITEMS(ranking->breakdowns, inp_row_breakdowns) + row->breakdowns;
}

/* By name, file and line, so that ties fall the same way in whatever order files were read. */
int inp_compare_functions(const inprof_profile *profile, uint32_t left, uint32_t right);

#endif
